"""The names of the module `skerry`, as a user of 0.1 calls them."""

import json
import logging
import pickle
import shutil

import numpy as np
import pytest
from conftest import lines_of

import skerry as sk

GRAY = np.full((2, 4), 100, np.uint8)
x = sk.input("x")


# Later releases have built-in ops of these two names.
@sk.op(returns=sk.Type.object(), stateful=True)
def count(regions, step, state):
    state["total"] = state.get("total", 0) + step * len(regions)
    return {"total": state["total"]}


@sk.op
def window(picture, left=0):
    return picture[:, left : left + 2] if picture[0, 0].any() else None


def test_operators_and_calls():
    steps = [x + 200, 1 + x, x - 1, 101 - x, -x, x * 0.5, x / 4, 200 / x, x & 6, x | 1, x ^ 4, ~x, abs(x)]
    steps += [x < 100, x <= 100, x > 100, x >= 100, sk.latest(x + 1)]
    pipeline = sk.compile([x], steps, backends=["opencv"], threads=1, target="cpu")
    result = pipeline(x=GRAY)
    wanted = [255, 101, 99, 1, 0, 50, 25, 2, 4, 101, 96, 155, 100, 0, 255, 0, 255, 101]
    assert [result[step][0, 0] for step in steps] == [value[0, 0] for value in result.values()] == wanted
    assert isinstance(pipeline, sk.Pipeline) and isinstance(result, sk.Result) and isinstance(x, sk.Value)
    assert pipeline.inputs == ("x",) and pipeline.outputs[:2] == ("output0", "output1") and "output1" in result
    assert [value[0, 0] for value in pipeline.with_outputs("output2", "x")(GRAY).values()] == [99, 100]
    assert json.loads(pipeline.explain(sk.Type.image("gray"), format="json")) and pipeline.explain("inputs/clip.y4m")
    assert sk.__version__ >= "0.1" and "resize" in dir(sk) and sk.resize.__doc__


def test_images_and_types():
    to_bgr = sk.compile(x, {"bgr": sk.convert_color(x, to="bgr"), "same": x}, backends=["opencv"])
    assert to_bgr(sk.Image(np.uint8([[[1, 2, 3]]]), color="rgb"))["bgr"].tolist() == [[[3, 2, 1]]]
    yuv = sk.Image(GRAY, np.full((1, 2, 2), 128, np.uint8), color="nv12", matrix="bt709", range="full")
    same = to_bgr(yuv)["same"]
    assert (same.color, same.matrix, same.range, len(same.planes)) == ("nv12", "bt709", "full", 2)
    assert np.asarray(same).tolist() == [[[100] * 3] * 4] * 2

    rows, ranking = sk.input("rows", sk.Type.tensor([None, 2], "i32")), sk.input("ranking", sk.Type.classes())
    result = sk.compile([rows, ranking], [rows, ranking])([[1, 2]], sk.Classes(np.array([4]), np.float32([0.5]), ["a"]))
    assert result["rows"].dtype == np.int32 and result["rows"].tolist() == [[1, 2]]
    assert (result["ranking"].classes[0], result["ranking"].scores[0], result["ranking"].labels[0]) == (4, 0.5, "a")


def test_regions():
    given = sk.input("given", sk.Type.regions())
    boxes, points = [[0, 0, 4, 2], [1, 1, 2, 2]], [[[1, 1]], [[2, 2]]]
    regions = sk.Regions(boxes, scores=[0.75, 0.25], classes=[1, 2], labels=["a", "b"], points=points, ids=[7, 8])
    grown = sk.compile(given, {"grown": sk.align(given, scale=2)})(regions)["grown"]
    [best] = grown[grown.scores > 0.5]
    assert len(grown) == 2 and best.boxes.tolist() == [[-2, -1, 6, 3]] and best.corners[0, 1].tolist() == [6, -1]
    assert (best.classes[0], best.labels[0], best.ids[0], best.parents[0], best.masks[0]) == (1, "a", 7, -1, None)
    assert best.points.tolist() == [[[1, 1]]] and best.point_depths.size == best.point_scores.size == 0
    assert np.isnan(best.ages[0])


def test_python_ops_models_and_pickles():
    finder = sk.load_model("inputs/finder.onnx", input={"color": "rgb"})
    found = sk.detect(finder, x, decoder="boxes", score=0.7)
    pipeline = sk.compile(x, {"count": count(found, step=10), "window": window(x, left=1) + 1}, backends=["opencv"])
    for each in pipeline, pickle.loads(pickle.dumps(pipeline)):
        first, second = each.stream([GRAY, GRAY * 0])
        assert (first["count"], second["count"]) == ({"total": 20}, {"total": 40})
        assert first["window"].tolist() == [[101, 101]] * 2 and second["window"] is None
    assert isinstance(finder, sk.Model)


def test_loading(plugin):
    settings = {"steps.found.score": 0.85, "steps.found.limit": None, "outputs": ["found"]}
    pipeline = sk.load("regions.yaml", settings=settings, precision="f32", backends=["opencv"], threads=1, target="cpu")
    assert pipeline(GRAY)["found"].labels.tolist() == ["cat"]


def test_errors():
    assert issubclass(sk.UsageError, sk.Error) and issubclass(sk.UsageError, ValueError)
    assert pickle.loads(pickle.dumps(sk.Error("mine"))).args == ("mine",)
    with pytest.raises(sk.UsageError):
        sk.flip(x, direction="inside out")
    with pytest.raises(sk.Error):
        sk.compile(x, x).stream("inputs/missing.mp4")
    with pytest.raises(sk.UsageError):
        sk.compile(x, x).stream("inputs/clip.y4m", results="inputs/clip.y4m")

    invert = sk.compile(x, {"y": sk.op(lambda number: [1 / int(number[0])])(x)})
    with pytest.raises(ZeroDivisionError):
        list(invert.stream([[1], [0], [2]]))
    first, second, third = invert.stream([[1], [0], [2]], keep_going=True)
    assert first.error is None and isinstance(second.error, ZeroDivisionError) and third["y"] == 0.5


def test_sources():
    gain = sk.input("gain")
    pipeline = sk.compile([x, gain], {"y": x * gain}, backends=["opencv"])
    left = [None, ([2], 9.5), ([1], 4.0)]
    feeds = [
        {"x": sk.Source(left.pop, name="timed"), "gain": np.float32([3])},
        {"x": sk.Source(([n] for n in range(99)), frames=2, rate=4), "gain": [[5], [6]]},
        {"x": sk.Source([[7]], name="camera", live=True), "gain": np.float32([1])},
    ]
    with pipeline.stream(*feeds, keep_all=True, in_flight=2) as stream:
        results = sorted(stream, key=lambda result: result.feed)
    assert [(r.feed, r.source, r.frame, r.time, r["y"].item()) for r in results[:4]] == [
        (0, "timed", 0, 4, 3),
        (0, "timed", 1, 9.5, 6),
        (1, "python", 0, 0, 0),
        (1, "python", 1, 0.25, 6),
    ]
    live = results[4]
    assert isinstance(stream, sk.Stream) and live.utc > 0 and (live.gap, live.dropped) == (0, 0) and live.latency >= 0


def test_files(tmp_path, caplog):
    pipeline = sk.compile(x, {"gray": sk.convert_color(x, to="gray"), "peak": sk.reduce_max(x)}, backends=["opencv"])
    clip = sk.Source("inputs/clip.y4m", upright=False, timeout=5, reconnect="never", ffmpeg={})
    files = {"gray": tmp_path / "{source}.mp4", "peak": tmp_path / "peak.npy"}
    stream = pipeline.stream(clip, save=files, results=tmp_path / "out.jsonl")
    peaks = [next(stream)["peak"] for _ in range(3)]
    stream.close()
    assert list(stream) == [] and np.array_equal(np.load(tmp_path / "peak.npy"), peaks)
    assert [line["outputs"]["peak"] for line in lines_of(tmp_path / "out.jsonl")] == np.array(peaks).tolist()
    assert len(list(pipeline.stream(tmp_path / "clip.mp4"))) == 3

    photos = shutil.copytree("inputs/photos", tmp_path / "photos")
    (photos / "notes.doc").write_text("no picture")
    assert [result.source for result in pipeline.stream(photos)] == [f"{number}.png" for number in range(6)]
    assert [(name, level) for name, level, _ in caplog.record_tuples] == [("skerry", logging.WARNING)]
