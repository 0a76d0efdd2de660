"""What a stream has from the library's job: feeds that come and go, failures that stay small, and statistics."""

import gc
import json
import pickle
import shutil
import threading
import weakref
from collections import Counter

import numpy as np
import pytest
from conftest import ROOT, eventually, numbers, run_script, skerry_threads

import skerry as sk

SHORT = ROOT / "tests/compat/inputs/clip.y4m"


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def peak(x):
    return sk.compile(x, {"peak": sk.reduce_max(x)}, backends=["opencv"])


@pytest.mark.parametrize("place", [0, 1])
def test_a_file_that_does_not_open_is_one_result(peak, tmp_path, place):
    bad, inputs = tmp_path / "bad.mp4", [SHORT]
    bad.write_text("no video")
    inputs.insert(place, bad)
    results = list(peak.stream(*inputs, keep_going=True, results=tmp_path / "out.jsonl"))
    [failed] = (result for result in results if result.error)
    assert len(results) == 7 and (failed.feed, failed.source, failed.error.source) == (place, str(bad), str(bad))
    assert [line["source"] for line in lines_of(tmp_path / "out.jsonl") if "error" in line] == [str(bad)]
    with pytest.raises(sk.Error, match=r"bad\.mp4"):
        peak.stream(*inputs)


@pytest.mark.parametrize("keep_going", [False, True])
def test_more_files_than_the_process_may_have_open(keep_going):
    printed = run_script(
        f"""
        import resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))
        print(sum(not r.error for r in sk.compile(x, x).stream(*[{str(SHORT)!r}] * 150, keep_going={keep_going})))
        """
    )
    assert printed == "900\n"


def test_feeds_are_added_and_removed_while_it_runs(peak, tmp_path):
    save = {"peak": tmp_path / "{source}.npy"}
    with peak.stream(sk.Source(numbers, name="endless"), save=save, keep_open=True) as stream:
        given = [next(stream)]
        with pytest.raises(sk.Error, match="missing"):
            stream.add("missing.mp4")
        assert stream.add(SHORT) == 1
        while sum(result.feed == 1 for result in given) < 6:
            given.append(next(stream))
        stream.remove(0)
        assert stream.add(sk.Source([[7]], name="last")) == 2
        assert next(stream)["peak"] == 7
    endless = [result.frame for result in given if result.feed == 0]
    assert np.load(tmp_path / "endless.npy").ravel().tolist() == endless and len(np.load(tmp_path / "clip.npy")) == 6
    with pytest.raises(sk.UsageError, match="closed"):
        stream.add(SHORT)


def test_an_open_stream_waits_for_a_feed_from_another_thread(peak):
    with peak.stream(keep_open=True) as stream:
        threading.Timer(0.1, stream.add, [[[3]]]).start()
        assert next(stream)["peak"] == 3


def test_a_feed_that_does_not_fit_leaves_the_stream_running(x):
    y = sk.input("y")
    with sk.compile([x, y], {"sum": x + y}).stream(keep_open=True) as stream:
        with pytest.raises(sk.UsageError, match="'y'"):
            stream.add({"x": [[1]]})
        stream.add({"x": [[1]], "y": np.float32([2])})
        assert next(stream)["sum"] == 3


@pytest.mark.parametrize("keep_going", [False, True])
def test_what_a_playlist_names_is_not_overwritten(peak, tmp_path, keep_going):
    part = shutil.copy(SHORT, tmp_path / "part.y4m")
    (tmp_path / "all.ffconcat").write_text("ffconcat version 1.0\nfile part.y4m\n")
    with pytest.raises(sk.UsageError, match="would overwrite"):
        list(peak.stream(tmp_path / "all.ffconcat", results=part, keep_going=keep_going))
    assert part.read_bytes() == SHORT.read_bytes()


def test_statistics_while_it_runs_and_afterwards(x):
    pipeline = sk.compile(x, {"inverse": sk.op(lambda number: [1 / int(number[0])])(x)})
    stream = pipeline.stream(sk.Source([[1], [0], [2]], name="a"), sk.Source([[1]] * 4, name="b"), keep_going=True)
    assert next(stream).error is None and stream.stats()["frames"] == 1
    list(stream)
    stats = stream.stats()
    assert (stats["frames"], stats["errors"], stats["stopped"]) == (6, 1, False) and stats["latency_ms"]["max"] > 0
    assert [(each["source"], each["frames"], each["errors"]) for each in stats["sources"]] == [("a", 2, 1), ("b", 4, 0)]


@pytest.mark.parametrize("keep_going", [False, True])
def test_a_file_that_cannot_be_written_is_raised_and_the_others_are_kept(peak, tmp_path, keep_going):
    (tmp_path / "b").write_text("in the way of a folder")
    feeds, given = [sk.Source([[1]] * 5, name=name) for name in "ab"], Counter()
    stream = peak.stream(*feeds, save={"peak": tmp_path / "{source}/out.npy"}, keep_going=keep_going)
    with pytest.raises(sk.Error, match=r"b/out\.npy"):
        for result in stream:
            given[result.source] += 1
    assert given == {"a": 5, "b": 5} or not keep_going
    assert not given["a"] or len(np.load(tmp_path / "a/out.npy")) == given["a"]


def test_files_hold_a_result_as_it_was_given(x, tmp_path):
    described = sk.op(lambda array: {"first": int(array[0])}, returns=sk.Type.object())(x)
    frames = [np.full(50_000, number, np.float32) for number in range(100)]
    save = {"x": tmp_path / "x.npy", "sum": tmp_path / "sum.npy"}
    pipeline = sk.compile(x, {"x": x, "sum": x + 0, "described": described}, backends=["opencv"])
    for result in pipeline.with_outputs("x", "sum").stream(frames, save=save):
        frames[result.frame][:] = result["x"][:] = result["sum"][:] = -1
    for path in save.values():
        assert np.load(path)[:, -1].tolist() == list(range(100))
    for result in pipeline.with_outputs("described").stream(sk.Source(numbers, frames=100), results=tmp_path / "out"):
        result["described"].clear()
    assert [line["outputs"]["described"] for line in lines_of(tmp_path / "out")] == [{"first": n} for n in range(100)]


@pytest.mark.parametrize("given", [lambda frames: frames(), lambda frames: frames, lambda frames: sk.Source(frames())])
@pytest.mark.parametrize("saves", [False, True])
def test_an_object_whose_stream_reads_its_own_generator_is_collected(peak, tmp_path, given, saves):
    class Camera:
        def __init__(self):
            self.stream = peak.stream(given(self.frames), results=tmp_path / "out.jsonl" if saves else None)

        def frames(self):
            yield from numbers()

    # This starts the workers, which stay.
    list(peak.stream([[0]]))
    gc.collect()
    before, camera = skerry_threads(), Camera()
    assert next(camera.stream)["peak"] == 0
    alive, camera = weakref.ref(camera), None
    eventually(lambda: gc.collect() >= 0 and alive() is None and skerry_threads() <= before)
    assert not saves or len(lines_of(tmp_path / "out.jsonl")) == 1


@pytest.mark.parametrize("end", ["close", "remove", "a broken partner"])
def test_a_generator_is_let_go_when_its_feed_ends(x, end):
    released, y = threading.Event(), sk.input("y")

    def frames():
        try:
            yield from numbers()
        finally:
            released.set()

    partner = "missing.npy" if end == "a broken partner" else np.float32([1])
    with sk.compile([x, y], x + y).stream({"x": frames, "y": partner}, keep_going=True, keep_open=True) as stream:
        assert bool(next(stream).error) == (end == "a broken partner")
        if end == "close":
            stream.close()
        if end == "remove":
            stream.remove(0)
        assert released.wait(120)


def test_errors_have_their_place_as_attributes(tmp_path):
    path = tmp_path / "p.yaml"
    path.write_text("skerry: 1\ninputs: [x]\nsteps:\n  part: {op: crop, in: x, size: 8}\noutputs: [part]\n")
    small = np.zeros((4, 4), np.uint8)
    [result] = sk.load(path).stream(sk.Source([small], name="door"), keep_going=True)
    with pytest.raises(sk.UsageError) as called:
        sk.load(path)(small)
    for error, source in (result.error, "door"), (called.value, None):
        for each in error, pickle.loads(pickle.dumps(error)):
            assert (each.step, each.file, each.line, each.source) == ("part", str(path), 4, source)
            assert type(each) is sk.UsageError and str(each).count("p.yaml:4") == 1

    path.write_text(path.read_text().replace("size", "szie"))
    with pytest.raises(sk.UsageError) as loaded:
        sk.load(path)
    assert (loaded.value.step, loaded.value.file, loaded.value.line) == ("part", str(path), 4)
    assert (sk.Error("mine").step, sk.Error("mine").line) == (None, None)


def test_advice_is_logged_for_a_direct_call_too(x, caplog):
    no_face = sk.pick(sk.to_regions([[0, 0, 4, 4]]), index=1)
    pipeline = sk.compile(x, {"hidden": sk.blur_regions(x, regions=no_face).named("private")})
    assert [pipeline(np.zeros((8, 8, 3), np.uint8))["hidden"] for _ in range(2)] == [None, None]
    assert ["private" in message for message in caplog.messages] == [True]


def test_advice_about_a_step_is_logged_once(x, caplog):
    faces = sk.every(sk.to_regions([[0, 0, 4, 4]]), n=2)
    results = sk.compile(x, {"hidden": sk.blur_regions(x, regions=faces).named("private")}).stream(SHORT)
    assert [result["hidden"] is None for result in results] == [False, True] * 3
    assert ["private" in message for message in caplog.messages] == [True]
