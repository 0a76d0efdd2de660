"""`quantize` on small made-up models. No test depends on how fast int8 is: `speedup` is 0, or out of reach."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from conftest import CLIP, PROGRAM, eventually

import skerry as sk

METADATA = {
    "empty": "",
    "task": "classify",
    "names": "{0: 'a <b> & \"c\"', 1: 'd e'}",
    "imgsz": "[16, 16]",
    "a b.c": "one\ntwo",
}
MODEL = "{path: net.onnx, input: {color: rgb, scale: 1/255}}"


def write_model(path, batch=1, metadata=None):
    """Two convolutions with positive weights, which int8 hardly changes."""
    text = f"""<ir_version: 8, opset_import: ["": 13]>
    model (float[{batch},3,16,16] pixels) => (float[{batch},2] out) {{
        a = Conv(pixels, first)
        b = Relu(a)
        c = Conv(b, second)
        d = GlobalAveragePool(c)
        out = Flatten(d) }}"""
    model, random = onnx.parser.parse_model(text), np.random.default_rng(1)
    for name, shape in (("first", (8, 3, 3, 3)), ("second", (2, 8, 3, 3))):
        model.graph.initializer.append(onnx.numpy_helper.from_array(random.random(shape, np.float32) / 10, name))
    onnx.helper.set_model_props(model, metadata or {})
    onnx.save(model, path)


def write_pipeline(steps="out: {op: infer, in: frame, model: net}", models=f"net: {MODEL}", outputs="out"):
    text = f"skerry: 1\ninputs: [frame]\nmodels: {{{models}}}\nsteps: {{{steps}}}\noutputs: [{outputs}]\n"
    Path("p.yaml").write_text(text)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_model("net.onnx")
    write_pipeline()


def quantize(feed=CLIP, path="p.yaml", **options):
    report = sk.quantize(path, feed, **{"output": "int8", "speedup": 0, **options})
    return {decision["model"]: decision for decision in report["models"]}


def start(*arguments, python=sys.executable):
    command = [PROGRAM, "quantize", "p.yaml", *map(str, arguments)]
    environment = {**os.environ, "SKERRY_PYTHON": str(python)}
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=environment)


def program(*arguments, **options):
    with start(*arguments, **options) as process:
        printed, messages = process.communicate()
    return process.returncode, printed, messages


def stand_in(on_convert):
    """A Python in which a shell command takes NNCF's place. The samples are in $3."""
    Path("python").write_text(f'#!/bin/sh\ncase "$1" in *convert.py) {on_convert} ;; esac\n')
    Path("python").chmod(0o755)
    return Path("python").absolute()


def test_the_new_file_runs_from_anywhere_with_all_that_the_old_one_named(monkeypatch):
    Path("own/parts").mkdir(parents=True)
    write_model("own/parts/net.onnx", batch=2, metadata=METADATA)
    shutil.copy("net.onnx", "own/idle.onnx")
    Path("own/labels.txt").write_text("cat\ndog\n")
    for name in ("own/gallery.npy", "own/parts/offset.npy"):
        np.save(name, np.float32([[1, 2]]))
    Path("own/parts/shared.yaml").write_text("""
        skerry: 1
        import: [face_mesh]
        models: {net: {path: net.onnx}}
        functions:
          shifted: {in: [x], steps: {y: {expr: "x + constant(file='offset.npy')"}}, out: y}
    """)
    Path("own/p.yaml").write_text("""
        skerry: 1
        import: parts/shared.yaml
        inputs: {frame: }
        models:
          idle: {path: idle.onnx, labels: labels.txt, name: rare one, batch: , input: {color: rgb}}
        steps:
          best: {op: classify, in: frame, model: net, softmax: false}
          raw: {op: infer, in: frame, model: net}
          gallery: {op: constant, file: gallery.npy}
          sum: {expr: "shifted(raw) + gallery"}
          never: {op: when, in: frame, if: 0}
          unseen: {op: classify, in: never, model: idle}
        outputs: [best, sum, unseen]
    """)
    decisions = quantize(path="own/p.yaml", settings={"steps.best.top": 2}, score=0)
    assert decisions["net"]["int8"] and 0.95 < decisions["net"]["agreement"] < 1
    assert not decisions["rare one"]["int8"] and "never ran" in decisions["rare one"]["reason"]
    assert sorted(os.listdir("int8")) == ["p.import1.yaml", "p.net.int8.bin", "p.net.int8.xml", "p.yaml"]

    picture = np.full((20, 30, 3), 90, np.uint8)
    before = sk.load("own/p.yaml", settings={"steps.best.top": 2})(picture)
    os.renames("int8", "far/away/int8")
    os.remove("own/parts/net.onnx")
    monkeypatch.chdir("far")
    after = sk.load("away/int8/p.yaml", settings={"steps.never.if": 1})(picture)
    assert sorted(after["best"].labels) == sorted(before["best"].labels) == ['a <b> & "c"', "d e"]
    assert after["sum"] == pytest.approx(before["sum"], rel=0.03) and (after["sum"] != before["sum"]).any()
    assert after["unseen"].labels[0] in ("cat", "dog")

    again = quantize(path="away/int8/p.yaml")
    assert again["net"]["reason"] == "it is quantised already"


def test_a_model_that_is_not_faster_stays_as_it_is():
    status, printed, _ = program(CLIP, "-o", "int8", "--speedup", 1000, "--format", "json")
    [decision] = json.loads(printed)["models"]
    assert (status, decision["int8"], decision["agreement"]) == (0, False, None)
    assert "1000 is needed" in decision["reason"] and os.listdir("int8") == ["p.yaml"]
    assert sk.compare_pipelines("p.yaml", "int8/p.yaml", CLIP)["agreement"] == {"out": 1}


def test_a_model_whose_outputs_change_stays_as_it_is():
    write_pipeline('raw: {op: infer, in: frame, model: net}, out: {expr: "raw * 100000 % 1"}')
    decision = quantize()["net"]
    assert not decision["int8"] and "'out' agrees to only" in decision["reason"] and decision["agreement"] < 0.9
    assert os.listdir("int8") == ["p.yaml"]


def test_it_calibrates_on_crops_from_the_whole_input_but_only_from_half_of_the_frames():
    frames = np.zeros((250, 32, 32, 3), np.uint8)
    frames[:, :16, :16] = frames[:, 16:, 16:] = np.arange(1, 251).reshape(-1, 1, 1, 1)
    command = "ffmpeg -v error -f rawvideo -pix_fmt bgr24 -s 32x32 -i - -c:v ffv1 numbers.mkv"
    subprocess.run(command.split(), input=frames.tobytes(), check=True)
    boxes = [[0, 0, 16, 16], [16, 16, 32, 32]] * 2
    write_pipeline(f"out: {{op: infer_each, in: frame, model: net, regions: {boxes}}}")
    python = stand_in('cp -r "$3" samples; echo no room >&2; exit 1')
    status, printed, _ = program("numbers.mkv", "-o", "int8", python=python)
    assert status == 0 and "net: unchanged: NNCF failed on it: no room" in printed

    samples = [np.load(path) for path in Path("samples").glob("*.npy")]
    assert len(samples) == 300 and all(each.shape == (1, 3, 16, 16) and np.ptp(each) == 0 for each in samples)
    numbers = {round(float(each.max()) * 255) for each in samples}
    assert 100 < len(numbers) < 140 and all(np.histogram(list(numbers), 5, (0, 250))[0] > 10)


def test_too_little_data_is_said_to_be_so():
    assert "too little data: calibrating" in quantize(sk.Source(CLIP, frames=6))["net"]["reason"]
    # It runs on every frame, and nothing comes of it.
    write_pipeline('raw: {op: infer, in: frame, model: net}, out: {expr: "raw < 0"}')
    decision = quantize()["net"]
    assert not decision["int8"] and "too little data: judging" in decision["reason"]


def test_other_outputs_do_not_vouch_for_a_model_that_found_nothing():
    steps = (
        'best: {op: classify, in: frame, model: net}, raw: {op: infer, in: frame, model: net}, ok: {expr: "raw >= 0"}'
    )
    write_pipeline(steps, outputs="ok, best")
    decision = quantize(score=1000)["net"]
    assert not decision["int8"] and "too little data: judging" in decision["reason"]


def test_a_few_damaged_pictures_are_left_out_and_many_end_it():
    Path("photos").mkdir()
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", CLIP, "-frames:v", "60", "-s", "32x32", "photos/%02d.png"], check=True
    )
    Path("photos/07.png").write_text("damaged")
    status, printed, messages = program("photos", "-o", "int8", "--speedup", 0)
    assert status == 0 and "now int8" in printed and "were left out: 1" in printed and "07.png" in messages
    for number in range(10, 16):
        Path(f"photos/{number}.png").write_text("damaged")
    with pytest.raises(sk.Error, match=r"7 of 60 frames failed.*07\.png"):
        quantize("photos", output="other")
    assert not Path("other").exists()


def test_a_model_on_another_engine_is_left_there():
    write_pipeline(models="net: {path: net.onnx, engine: onnxruntime, input: {color: rgb}}")
    try:
        sk.load("p.yaml")
    except sk.Error as error:
        pytest.skip(f"this build has no ONNX Runtime: {error}")
    assert "it runs on onnxruntime" in quantize()["net"]["reason"]


def test_it_replaces_no_file_but_its_own():
    before = Path("p.yaml").read_text()
    os.symlink(".", "link")
    for folder in (".", "link"):
        with pytest.raises(sk.UsageError, match="a file of the pipeline"):
            quantize(output=folder)
    Path("other").mkdir()
    shutil.copy("p.yaml", "other")
    with pytest.raises(sk.UsageError, match="is there already"):
        quantize(output="other")
    assert Path("p.yaml").read_text() == Path("other/p.yaml").read_text() == before


def test_a_failure_or_a_signal_leaves_no_folder():
    status, _, messages = program(CLIP, "-o", "new/int8", python="false")
    assert status == 1 and "pip install 'skerry[quantize]'" in messages
    status, _, messages = program(CLIP, "missing.mp4", "-o", "new/int8")
    assert status == 1 and "missing.mp4" in messages
    with start(CLIP, "-o", "new/int8", python=stand_in("touch begun; exec sleep 100")) as process:
        eventually(Path("begun").exists)
        process.terminate()
        assert process.wait(50) == 128 + signal.SIGTERM
    assert not Path("new").exists()


def test_a_transformer_with_a_head_that_mixes_pixels_and_scores():
    """One range of int8 for both would leave the scores no steps."""
    text = """<ir_version: 8, opset_import: ["": 17]>
    model (float[1,3,16,16] pixels) => (float[1,16,16] out) {
        shape = Constant<value_ints = [1, 8, 16]>()
        patches = Conv<strides = [4, 4]>(pixels, embedding)
        columns = Reshape(patches, shape)
        rows = Transpose<perm = [0, 2, 1]>(columns)
        tokens = LayerNormalization(rows, gain)
        keys = Transpose<perm = [0, 2, 1]>(tokens)
        products = MatMul(tokens, keys)
        weights = Softmax(products)
        mixed = MatMul(weights, rows)
        raw = MatMul(mixed, head)
        shares = Sigmoid(raw)
        out = Mul(shares, units) }"""
    model, random = onnx.parser.parse_model(text), np.random.default_rng(1)
    weights = {
        "embedding": random.random((8, 3, 4, 4)) / 20,
        "gain": np.ones(8) / 4,
        "head": random.random((8, 16)) / 8,
    }
    for name, numbers in {**weights, "units": np.repeat([640, 1], 8)}.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(numbers.astype(np.float32), name))
    onnx.save(model, "net.onnx")
    write_pipeline('raw: {op: infer, in: frame, model: net}, out: {expr: "raw[:, :, 8:]"}')
    decision = quantize()["net"]
    assert decision["int8"] and decision["agreement"] > 0.99
