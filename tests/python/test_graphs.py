"""Building, loading, showing and pickling pipelines."""

import inspect
import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import CLIP, FACE_MESH, PROGRAM, run_script

import skerry as sk

PICTURE = np.random.default_rng(1).integers(0, 256, (12, 16), np.uint8)


def first_mesh(pipeline):
    return next(pipeline.stream(CLIP))["mesh"].points


def test_the_public_names():
    own = {name for name in vars(sk) if not name.startswith("_")} - {"ray"}
    classes = "Classes DeviceArray Error Image Model Pipeline Regions Result Server Source Stream Type UsageError Value"
    assert own == {*classes.split(), "compile", "input", "load", "load_model", "load_plugin", "op"}
    # An op of such a name would be out of reach.
    assert not (own | {"ray"}) & set(sk._core.op_names())


def test_operators(x):
    forms = [
        lambda a: (2 + a * 3 - 1) / 4,
        lambda a: 8 / (1 - -abs(a)),
        lambda a: np.float32(3) * a - np.ones(4, np.float32),
    ]
    numbers = np.array([-3, -1, 0, 7], np.float32)
    result = sk.compile(x, [form(x) for form in forms], backends=["opencv"])(numbers)
    assert np.allclose(list(result.values()), [form(numbers) for form in forms])

    between = sk.compile(x, ((x > 10) & ~(x >= 200) | (x <= 1)) ^ (x < 0), backends=["opencv"])(PICTURE)["output0"]
    assert np.array_equal(between, ((PICTURE > 10) & (PICTURE < 200) | (PICTURE <= 1)) * 255)


def test_outputs_by_name_and_by_value(x):
    plus, minus = x + 1, (x - 1).named("minus")
    assert sk.compile(x, [plus, minus]).outputs == ("output0", "minus")
    result = sk.compile(x, {"a": plus, "b": minus})(x=[1])
    assert result[plus] is result["a"] and result[minus].tolist() == [0]
    with pytest.raises(KeyError, match="it has a, b"):
        result["c"]


def test_keywords_that_python_reserves_and_numpy_types(x):
    converted = sk.cast(sk.convert_color(x, to="bgr", from_="rgb"), dtype=np.float32)
    assert sk.compile(x, sk.split(converted)[0])(np.uint8([[[1, 2, 3]]]))["output0"].tolist() == [[3.0]]


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda x: sk.resize(x, szie=4), sk.UsageError, "did you mean 'size'"),
        (lambda x: sk.resize(x, size={}), TypeError, "'size' cannot be"),
        (lambda x: sk.convert_color(x, "gray"), TypeError, "by keyword"),
        (lambda x: sk.reszie, AttributeError, "did you mean 'resize'"),
        (lambda x: sk.canny(sk.input("y", sk.Type.regions())), sk.UsageError, "canny: .*region"),
        (lambda x: sk.concat([x, x]), TypeError, "one by one"),
        (lambda x: 0 < x < 1, TypeError, "no truth"),
        (lambda x: list(x), TypeError, "cannot be unpacked"),
        (lambda x: sk.compile(x, x, threads=-1), sk.UsageError, "threads is -1"),
        (lambda x: sk.compile(x, x)(y=1), sk.UsageError, "cannot be 'y'; the choices are 'x'"),
        (lambda x: sk.compile(x, x).stream(0), sk.UsageError, "/dev/video0"),
        (lambda x: sk.compile(x, x).stream(b"missing.mp4"), sk.Error, "missing.mp4"),
        (lambda x: sk.compile(x, sk.canny(x))(np.zeros((4, 4))), sk.UsageError, "wrap any other in skerry.Image"),
        (lambda x: sk.compile(x, x)(1, 2), sk.UsageError, "was given 2"),
        (lambda x: sk.load("no such \udcff.yaml"), sk.Error, "no such \udcff.yaml"),
        (lambda x: sk.load(FACE_MESH, settings={"steps.faces.scroe": 1}), sk.UsageError, "did you mean 'score'"),
        (lambda x: sk.load(FACE_MESH)(np.zeros(3)), sk.UsageError, r"face_mesh.yaml:\d+: step 'faces'"),
    ],
)
def test_mistakes(x, mistake, error, message):
    with pytest.raises(error, match=message):
        mistake(x)


def test_every_op_has_its_description():
    assert "score: The confidence threshold" in sk.detect.__doc__
    assert inspect.signature(sk.detect).parameters["limit"].default == 300
    for name in sk._core.op_names():
        assert name in dir(sk) and getattr(sk, name).__doc__


def test_settings(face_mesh):
    assert len(first_mesh(face_mesh)) == 1
    assert len(first_mesh(sk.load(FACE_MESH, settings={"steps.faces.score": np.float32(1)}))) == 0


def test_a_plugin_adds_functions():
    [plugin] = PROGRAM.parents[1].rglob("*exposure*.so")
    assert run_script(f"sk.load_plugin({str(plugin)!r}); print(sk.exposure.__name__)") == "exposure\n"


def test_explain_gives_what_the_program_does(face_mesh):
    printed = subprocess.check_output([PROGRAM, "explain", FACE_MESH, CLIP, "--format", "json"])
    assert json.loads(face_mesh.explain(CLIP, format="json"))["islands"] == json.loads(printed)["islands"]


def test_a_notebook_shows_the_islands(x):
    pipeline = sk.compile(x, {"<b>&": sk.gaussian_blur(x + 1, size=3).in_island("<script>")})
    texts = [element.text for element in ElementTree.fromstring(pipeline._repr_svg_()).findall("{*}text")]
    assert {"x", "<script>", "<b>&"} <= set(texts) and any("gaussian_blur" in text for text in texts)


def test_a_pickle_holds_its_models(face_mesh):
    assert np.array_equal(first_mesh(pickle.loads(pickle.dumps(face_mesh))), first_mesh(face_mesh))


def test_a_bundle_loads_and_pickles(face_mesh, tmp_path):
    subprocess.run([PROGRAM, "build", FACE_MESH, CLIP, "-o", tmp_path / "mesh.skerry"], check=True)
    bundle = sk.load(tmp_path / "mesh.skerry")
    for pipeline in bundle, pickle.loads(pickle.dumps(bundle)):
        assert np.allclose(first_mesh(pipeline), first_mesh(face_mesh), atol=0.01)


def test_python_ops_are_pickled_by_name(tmp_path):
    (tmp_path / "own.py").write_text("import skerry\n@skerry.op\ndef shift(a, by):\n    return a + by\n")
    make = "sk.compile(x, sk.op(np.negative)(own.shift(x, by=2)), threads=1)"
    run_script(f"import own, pickle; open('p', 'wb').write(pickle.dumps({make}))", cwd=tmp_path)
    assert run_script("import pickle; print(pickle.load(open('p', 'rb'))([1])['output0'])", cwd=tmp_path) == "[-3.]\n"


def test_threads_share_a_pipeline(x):
    pipeline = sk.compile(x, sk.op(lambda a: a * 2)(x + 1))
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda number: pipeline([number])["output0"][0], range(200)))
    assert results == [2 * number + 2 for number in range(200)]


def test_the_stubs_check_a_users_code(tmp_path):
    code = 'import skerry as sk\nx = sk.input("x")\nsk.resize(x + 1, size=4).named("y")\nsk.resize(x, szie=4)\n'
    code += (
        "last = sk.feedback(0)\nsk.close_cycle(last, sk.coalesce(sk.when(x, if_=last), sk.previous(x, initial=0)))\n"
    )
    (tmp_path / "user.py").write_text(code)
    check = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "user.py"]
    printed = subprocess.run(check, cwd=tmp_path, capture_output=True, text=True).stdout
    assert 'user.py:4: error: Unexpected keyword argument "szie"' in printed and printed.count(
        "user.py:"
    ) == printed.count("user.py:4")


def test_a_target_is_kept_through_pickling():
    image = sk.input("image")
    detail = sk.abs_diff(image, sk.gaussian_blur(image, size=3))
    on_device = pickle.loads(pickle.dumps(sk.compile(image, {"detail": detail}, target="opencl")))
    assert "opencl:0" in on_device.explain(PICTURE)
    assert np.array_equal(on_device(PICTURE)["detail"], sk.compile(image, {"detail": detail})(PICTURE)["detail"])
