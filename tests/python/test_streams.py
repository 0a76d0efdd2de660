"""Streams, with Python's sources and ops in them."""

import gc
import itertools
import json
import os
import shutil
import subprocess
import sys
import threading
import weakref

import numpy as np
import pytest
from conftest import CLIP, FACE_MESH, PROGRAM, eventually, numbers, skerry_threads

import skerry as sk


def values(stream):
    return [None if result["output0"] is None else result["output0"].item() for result in stream]


def test_the_face_mesh_is_the_programs(face_mesh, tmp_path):
    printed = subprocess.run([PROGRAM, "run", FACE_MESH, CLIP, "--results", "-"], capture_output=True, text=True).stdout
    results = list(face_mesh.with_outputs("faces", "mesh").stream(CLIP, results=tmp_path / "out.jsonl"))
    assert (tmp_path / "out.jsonl").read_text() == printed and len(results) == 120
    for result, line in zip(results, map(json.loads, printed.splitlines()), strict=True):
        assert (result.source, result.frame, result.time) == (line["source"], line["frame"], line["time"])
        for name, key, column in ("faces", "box", "boxes"), ("faces", "score", "scores"), ("mesh", "points", "points"):
            assert np.array_equal(getattr(result[name], column), np.float32([e[key] for e in line["outputs"][name]]))


def test_kept_frames_stay_as_they_were(x):
    pipeline = sk.compile(x, {"frame": x, "bgr": sk.convert_color(x, to="bgr")})
    kept = []
    for result in pipeline.stream(sk.Source(CLIP, frames=30)):
        kept.append((result["bgr"], result["bgr"].copy()))
        # The decoder predicts later frames from this one.
        result["frame"].planes[0][:] = 0
    again = [result["bgr"] for result in pipeline.stream(sk.Source(CLIP, frames=30))]
    assert len(kept) == 30 and all((a == b).all() and (a == c).all() for (a, b), c in zip(kept, again, strict=True))


def test_a_generator_may_fill_one_array_again(x):
    def frames():
        array = np.zeros(1, np.float32)
        for array[0] in range(50):
            yield array

    assert values(sk.compile(x, sk.identity(x)).stream(frames)) == list(range(50))


def test_a_function_gives_frames_and_times(x):
    left = [None, ([2], 9.5), ([1], 4.0)]
    results = list(sk.compile(x, x).stream(sk.Source(left.pop, name="mine")))
    assert [(each.source, each.time, each["x"].item()) for each in results] == [("mine", 4, 1), ("mine", 9.5, 2)]


def test_feeds_have_their_own_constants_and_state(x):
    @sk.op(stateful=True)
    def total(number, state):
        state["sum"] = state.get("sum", 0) + number
        return state["sum"]

    gain = sk.input("gain")
    feeds = [{"x": sk.Source(numbers, frames=40), "gain": np.float32([each])} for each in (1, -2)]
    results = list(sk.compile([x, gain], total(x * gain)).stream(*feeds))
    for feed, factor in enumerate((1, -2)):
        assert values(each for each in results if each.feed == feed) == (np.arange(40).cumsum() * factor).tolist()


def test_an_op_may_return_one_array_again(x):
    array = np.zeros(1, np.float32)
    refill = sk.op(lambda number, state: np.add(number, 0, out=array), stateful=True)
    assert values(list(sk.compile(x, refill(x)).stream(sk.Source(numbers, frames=20)))) == list(range(20))


def test_none_skips_the_steps_after_it(x):
    odd = sk.op(lambda number: number if number % 2 else None)
    pipeline = sk.compile(x, sk.op(np.negative)(odd(x) + 1))
    assert values(pipeline.stream(sk.Source(numbers, frames=4))) == [None, -2, None, -4]


def test_ops_take_video_as_bgr_and_give_regions_and_objects(x, tmp_path):
    find = sk.op(lambda frame: [[0, 0, frame.shape[2], 2]], returns=sk.Type.regions())
    describe = sk.op(lambda crops: {"shape": np.array(crops[0].shape), "odd": np.nan}, returns=sk.Type.object())
    pipeline = sk.compile(x, {"what": describe(sk.crop_each(x, regions=find(x)))})
    [result] = pipeline.stream(sk.Source(CLIP, frames=1), results=tmp_path / "out.jsonl")
    assert result["what"]["shape"].tolist() == [2, 3, 3]
    assert json.loads((tmp_path / "out.jsonl").read_text())["outputs"] == {"what": {"shape": [2, 3, 3], "odd": None}}


@pytest.mark.parametrize("returned", [np.zeros((2, 2)), "text", sk.Regions([[0, 0, 1, 1]])])
def test_an_op_that_returns_another_type(x, returned):
    with pytest.raises(sk.Error, match=r"<lambda> .*returns="):
        sk.compile(x, sk.op(lambda _: returned)(x))(np.zeros((2, 2, 3), np.uint8))


@pytest.mark.parametrize("kind", [KeyError, SystemExit])
def test_an_exception_in_an_op_reaches_the_caller_and_all_threads_end(x, kind):
    thrown, seen = kind("frame 3"), []

    def fail(number):
        if number == 3:
            raise thrown
        return number

    gc.collect()
    before = skerry_threads()
    with pytest.raises(kind) as caught:
        seen.extend(result.frame for result in sk.compile(x, sk.op(fail)(x)).stream(numbers, in_flight=1))
    assert caught.value is thrown and seen == [0, 1, 2]
    assert caught.traceback[-1].name == "fail"
    thrown = caught = None
    eventually(lambda: gc.collect() >= 0 and skerry_threads() <= before)


def test_stop_iteration_in_an_op_does_not_end_the_stream_in_silence(x):
    with pytest.raises(RuntimeError, match="StopIteration"):
        list(sk.compile(x, sk.op(lambda _: next(iter(())))(x)).stream(numbers))


def test_keep_going(x):
    pipeline = sk.compile(x, sk.op(lambda number: [1 / (int(number[0]) - 1)])(x))
    first, second, third = pipeline.stream(sk.Source(numbers, frames=3), keep_going=True)
    assert values([first, third]) == [-1, 1] and isinstance(second.error, ZeroDivisionError)
    with pytest.raises(ZeroDivisionError):
        second["output0"]
    assert "output0" in second and "other" not in second
    assert [first, second, third].index(third) == 2 and third.latency > 0


def test_an_exception_in_a_source_comes_after_its_frames(x):
    def frames():
        yield from [[1], [2]]
        raise OSError("unplugged")

    stream = sk.compile(x, x + 0).stream(frames)
    assert values(itertools.islice(stream, 2)) == [1, 2]
    with pytest.raises(OSError, match="unplugged"):
        next(stream)


def test_a_live_source_is_dropped_from(x):
    done = threading.Event()

    def camera():
        yield from itertools.islice(numbers(), 50)
        done.set()

    results = list(sk.compile(x, sk.op(lambda n: n * done.wait(120))(x)).stream(sk.Source(camera, live=True)))
    assert len(results) < 50 == len(results) + sum(result.dropped for result in results)


def test_another_thread_closes_a_stream_whose_source_is_stuck(x):
    release = threading.Event()
    stream = sk.compile(x, x).stream(lambda: release.wait() and None)
    threading.Timer(0.1, stream.close).start()
    assert list(stream) == []
    stream.close()
    release.set()


def test_an_op_closes_its_own_stream(x):
    started = threading.Event()
    stream = sk.compile(x, sk.op(lambda _: started.wait() and stream.close())(x)).stream(numbers)
    started.set()
    assert list(stream) == []


def test_other_threads_run_during_a_call(x):
    pipeline, picture = sk.compile(x, sk.bilateral_filter(x, size=25)), np.zeros((400, 400), np.uint8)
    pipeline(picture)
    go, ticks = threading.Event(), []
    thread = threading.Thread(target=lambda: ticks.append(go.wait()))
    thread.start()
    interval = sys.getswitchinterval()
    # The other thread now runs only when this one lets go of the lock.
    sys.setswitchinterval(1000)
    try:
        go.set()
        assert any(pipeline(picture) is not None and ticks for _ in range(200))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_a_function_is_freed_with_its_pipeline(x):
    class Owner:
        def __init__(self):
            self.pipeline = sk.compile(x, sk.op(self.double)(x))

        def double(self, number):
            return number * 2

    owner = Owner()
    assert values(owner.pipeline.stream([[4]])) == [8]
    alive, owner = weakref.ref(owner), None
    gc.collect()
    assert alive() is None


def test_leaving_the_loop_completes_the_video(x, tmp_path):
    pipeline = sk.compile(x, x)
    for result in pipeline.stream(CLIP, save={"x": tmp_path / "out.mp4"}):
        if result.frame == 9:
            break
    assert len(list(pipeline.stream(tmp_path / "out.mp4"))) == 10


@pytest.mark.parametrize(
    "files",
    [
        {"save": {"x": "clip.mp4"}},
        {"save": {"x": "{source}.mp4"}},
        {"results": "hard_link"},
        {"results": "p.yaml"},
        {"results": "o.npy", "save": {"x": "./o.npy"}},
    ],
)
def test_nothing_that_is_read_is_overwritten(tmp_path, monkeypatch, files):
    monkeypatch.chdir(tmp_path)
    os.link(shutil.copy(CLIP, "clip.mp4"), "hard_link")
    (tmp_path / "p.yaml").write_text("{skerry: 1, inputs: [x], outputs: [x]}")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(sk.UsageError, match="would overwrite"):
        list(sk.load("p.yaml").stream("clip.mp4", **files))
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(("source", "message"), [([CLIP], r"stream\(\*paths\)"), (f"{CLIP}\0.png", "null character")])
def test_a_wrong_source_is_refused(x, source, message):
    with pytest.raises(sk.UsageError, match=message):
        sk.compile(x, x).stream(source)


def test_a_file_that_a_folder_skips_is_logged(x, tmp_path, caplog):
    list(sk.compile(x, x).stream(sk.Source(CLIP, frames=2), save={"x": tmp_path / "{frame}.png"}))
    (tmp_path / "notes.doc").write_text("no picture")
    assert len(list(sk.compile(x, x).stream(tmp_path))) == 2
    assert "notes.doc" in caplog.text


def test_a_source_chooses_frames_of_a_file(x):
    pipeline = sk.compile(x, sk.reduce_mean(x), backends=["opencv"])

    def rows(source):
        return [(result.frame, result.time, result["output0"].tolist()) for result in pipeline.stream(source)]

    full = rows(CLIP)
    assert rows(sk.Source(CLIP, start="0:01", end=3.5, sample_rate=1)) == [full[30], full[60], full[90]]
    assert rows(sk.Source(CLIP, keyframes=True, end=0.1)) == full[:1]
    with pytest.raises(sk.UsageError, match="is no time"):
        sk.Source(CLIP, start="soon")
    with pytest.raises(sk.UsageError, match="take a path or a URL"):
        sk.Source(numbers(), start=1)


def test_rate_still_leaves_a_path_all_its_frames(x, caplog):
    results = sk.compile(x, x).stream(sk.Source(CLIP, rate=1, frames=3))
    assert [result.frame for result in results] == [0, 1, 2]
    assert "sample_rate" in caplog.text
    assert sk.Source(CLIP).rate == 30
