"""Skerry as a Python user gets it: a wheel, in an environment of its own, away from the checkout.

`./dev test` builds one on this system's libraries, and `./dev wheel --check` brings the portable one.
"""

import itertools
import json
import os
import shutil
import sys
import zipfile

import pytest
from commands import (
    CLIP,
    DEMO,
    FACE_MESH,
    HAS_ONNXRUNTIME,
    PORTABLE,
    ROOT,
    libraries_started,
    portable,
    run,
    write_minus_pipeline,
)
from PIL import Image

# Importing openvino would otherwise report to its makers.
QUIET = {"OPENVINO_TELEMETRY_OPTOUT": "1"}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    if PORTABLE:
        return portable("skerry-*manylinux*.whl")
    folder = tmp_path_factory.mktemp("dist")
    run(ROOT / "dev", "wheel", "--local", folder)
    [wheel] = folder.iterdir()
    return wheel


@pytest.fixture(scope="module")
def programs(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("environment")
    run(sys.executable, "-m", "venv", folder)
    others = "onnxruntime==1.24.2", "opencv-python-headless==5.1.0.95", *(["av", "torch"] if PORTABLE else [])
    run(folder / "bin/pip", "install", "--no-compile", f"{wheel}[onnxruntime]", *others)
    yield folder / "bin"
    shutil.rmtree(folder)


@pytest.fixture(autouse=True)
def away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)


def test_it_has_stubs_and_no_library_that_it_does_not_list(wheel):
    archive = zipfile.ZipFile(wheel)
    names = archive.namelist()
    assert {"skerry/py.typed", "skerry/_op_functions.pyi"} <= set(names)
    listed = "".join(archive.read(name).decode() for name in names if name.endswith("/licenses/BUNDLED.md"))
    for name in names:
        if ".so" in name and not name.startswith(("skerry/_core", "skerry/libskerry")):
            assert f"`{name.removeprefix('skerry.libs/')}`" in listed


def test_the_demo(programs, tmp_path):
    # The files are those that it would fetch.
    (tmp_path / "cache/demo").mkdir(parents=True)
    for file in [CLIP, *DEMO.glob("*.tflite")]:
        shutil.copy(file, tmp_path / "cache/demo")
    run(programs / "skerry", "demo", env={"PATH": os.defpath, "SKERRY_CACHE": "cache"})
    lines = [json.loads(line) for line in (tmp_path / "out/face_mesh.jsonl").read_text().splitlines()]
    assert [len(line["outputs"]["mesh"][0]["points"]) for line in lines] == [468] * 120
    assert (tmp_path / "out/face_mesh.mp4").stat().st_size > 10_000
    assert "\n  demo " in run(programs / "skerry", "--help").stdout


def test_the_face_mesh_from_python_uses_nothing_of_the_checkout(programs):
    code = f"import skerry; print(sum(len(r['mesh']) for r in skerry.load('{FACE_MESH}').stream('{CLIP}')))"
    printed, libraries = libraries_started(programs / "python", "-c", code)
    assert printed == "120\n"
    assert not [path for path in libraries if path.is_relative_to(ROOT) or path.is_relative_to(DEMO.resolve().parent)]


def test_it_reads_a_picture(programs):
    Image.new("RGB", (8, 8), "teal").save("a.tif")
    code = "import skerry; x = skerry.input('x'); print(next(skerry.compile(x, {'x': x}).stream('a.tif'))['x'][0, 0])"
    assert run(programs / "python", "-c", code).stdout == "[128 128   0]\n"


USE_ALL = """
import numpy as np
picture, pair = np.arange(64, dtype=np.uint8).reshape(8, 8) * 3, np.float32([1, 2])
x = skerry.input("x")
for backend in "halide", "opencv":
    ours = skerry.compile(x, skerry.gaussian_blur(x, size=3) + 1, backends=[backend])(picture)["output0"]
    assert (ours == cv2.GaussianBlur(picture, (3, 3), 0) + 1).all()
assert cv2.VideoCapture(CLIP).read()[0] and next(skerry.compile(x, x).stream(CLIP))
answers = [
    openvino.compile_model("minus.onnx", "CPU")(pair)[0],
    onnxruntime.InferenceSession("minus.onnx", providers=["CPUExecutionProvider"]).run(None, {"x": pair})[0],
    *(skerry.compile(x, skerry.infer(skerry.load_model("minus.onnx", engine=e), x))(pair)["output0"] for e in ENGINES),
]
assert all(answer.tolist() == [-1, -2] for answer in answers)
"""
ORDERS = itertools.permutations(["skerry", "cv2", "openvino", "onnxruntime"])
ENGINES = ["openvino", "onnxruntime"] if HAS_ONNXRUNTIME else ["openvino"]


@pytest.mark.parametrize("order", [", ".join(order) for order in ORDERS])
def test_it_lives_with_its_peers(programs, tmp_path, order):
    write_minus_pipeline(tmp_path)
    code = f"import {order}\nCLIP, ENGINES = '{CLIP}', {ENGINES}\n{USE_ALL}"
    run(programs / "python", "-c", code, env={"PATH": os.defpath, "SKERRY_CACHE": str(programs / "cache"), **QUIET})


USE_AV_AND_TORCH = """
x = skerry.input("x")
ours = next(skerry.compile(x, {"luma": skerry.convert_color(x, to="gray")}).stream(CLIP))["luma"]
theirs = next(av.open(CLIP).decode(video=0)).to_ndarray(format="gray")
assert np.abs(ours.astype(int) - theirs).mean() < 1
assert (torch.from_numpy(np.array(ours)).float() @ torch.ones(176)).tolist() == ours.sum(axis=1).tolist()
"""
PEERS = "cv2, av, torch, openvino, onnxruntime"


@pytest.mark.skipif(not PORTABLE, reason="PyTorch is too large for every run")
@pytest.mark.parametrize("order", [f"skerry, {PEERS}", f"{PEERS}, skerry"])
def test_it_lives_with_av_and_torch_too(programs, tmp_path, order):
    write_minus_pipeline(tmp_path)
    code = f"import {order}\nCLIP, ENGINES = '{CLIP}', {ENGINES}\n{USE_ALL}{USE_AV_AND_TORCH}"
    run(programs / "python", "-c", code, env={"PATH": os.defpath, "SKERRY_CACHE": str(programs / "cache"), **QUIET})
