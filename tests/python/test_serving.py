"""`Pipeline.serve`. What the routes do is tested through the program, in tests/serve."""

import gc
import http.client
import io
import json
import queue
import signal
import socket
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from conftest import CLIP, eventually, start_script
from PIL import Image

import skerry as sk


def request(server, path, method="GET", body=None, headers=()):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    try:
        connection.request(method, path, body, dict(headers))
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def gray(level):
    return np.full((48, 64), level, np.uint8)


def png(picture):
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "PNG")
    return file.getvalue()


def compiled(inputs, outputs):
    return sk.compile(inputs, outputs, backends=["opencv"])


def wait_for_frames(server, count):
    eventually(lambda: server.stats()["frames"] == count)


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_a_python_op_draws_only_for_a_viewer(x, tmp_path):
    drawn = []
    picture = sk.op(lambda frame: drawn.append(1) or frame + 10)(x)
    about = sk.op(lambda frame: {"level": int(frame[0, 0])}, returns=sk.Type.object())(x)
    pipeline = compiled(x, {"about": about, "picture": picture})
    with pipeline.serve(sk.Source([gray(50), gray(100)], name="door"), port=0, results=tmp_path / "r.jsonl") as server:
        eventually(lambda: b'"ended"' in request(server, "/v1/sources")[1])
        assert not server.wait(0) and drawn == []
        assert np.asarray(Image.open(io.BytesIO(request(server, "/v1/sources/door/snapshot.jpg")[1]))).mean() == 110
        assert json.loads(request(server, "/v1/run", "POST", png(gray(7)))[1])["outputs"] == {"about": {"level": 7}}
    assert [line["outputs"]["about"]["level"] for line in lines_of(tmp_path / "r.jsonl")] == [50, 100]
    assert server.wait() and server.stats()["frames"] == 2 and drawn == [1]
    with pytest.raises(ConnectionRefusedError):
        request(server, "/healthz")
    with pytest.raises(sk.UsageError, match="closed"):
        server.reload(pipeline)


def test_a_reload_keeps_the_source_and_the_state_and_takes_new_constants(x, tmp_path):
    offset = sk.input("offset")

    def pipeline(scale):
        before = sk.previous(sk.reduce_mean(x), initial=0).named("before")
        own = sk.op(lambda level, more: level * np.float32(scale) + more[0])(before, offset)
        return compiled([x, offset], {"value": own})

    frames = queue.Queue()
    camera = frames.get
    with pipeline(1).serve({"x": camera, "offset": np.float32([0])}, port=0, results=tmp_path / "r.jsonl") as server:

        def show(level):
            done = server.stats()["frames"]
            frames.put(gray(level))
            wait_for_frames(server, done + 1)

        show(1)
        server.reload(pipeline(10))
        gc.collect()
        show(2)
        server.reload(pipeline(10), {"x": camera, "offset": np.float32([5])})
        show(3)
        with pytest.raises(sk.UsageError, match="'offset'"):
            server.reload(pipeline(100), camera)
        show(4)
        assert json.loads(request(server, "/v1/run", "POST", png(gray(7)))[1])["outputs"]["value"] == [5]
        frames.put(None)
    lines = lines_of(tmp_path / "r.jsonl")
    assert [(line["frame"], *line["outputs"]["value"]) for line in lines] == [(0, 0), (1, 10), (2, 25), (3, 35)]


def test_a_recording_plays_as_a_named_camera(x):
    pipeline = compiled(x, {"mean": sk.reduce_mean(x)})
    start = time.monotonic()
    last = list(pipeline.stream(sk.Source(CLIP, frames=6, realtime=True), keep_all=True))[-1]
    assert time.monotonic() - start >= last.time > 0.15 and last.utc
    with pipeline.serve(sk.Source(CLIP, name="door", realtime=True), port=0) as server:
        assert request(server, "/v1/sources/door/snapshot.jpg")[0] == 200
        server.reload(pipeline)
        assert [source["source"] for source in server.stats()["sources"]] == ["door"]
    with pytest.raises(sk.UsageError, match="realtime takes a path"):
        sk.Source([gray(0)], realtime=True)


def test_its_options_reach_the_server(x, monkeypatch):
    pipeline = compiled(x, {"mean": sk.reduce_mean(x)})
    monkeypatch.setenv("SKERRY_TOKEN", "from-the-environment")
    for given, token in [(None, "from-the-environment"), ("its-own", "its-own")]:
        with pipeline.serve(port=0, token=given, max_pixels=100) as server:
            assert request(server, "/v1/sources")[0] == 401
            assert request(server, "/v1/run", "POST", png(gray(0)), {"Authorization": f"Bearer {token}"})[0] == 413
    for keyword in ("max_body", "max_connections", "idle_timeout"):
        with pytest.raises(sk.UsageError, match=keyword):
            pipeline.serve(port=0, **{keyword: 0})
    with pytest.raises(sk.UsageError, match="to view"):
        pipeline.serve(port=0, view="nothing")
    with pytest.raises(sk.Error, match=r"missing\.mp4"):
        pipeline.serve("missing.mp4", port=0)
    with pytest.raises(TypeError, match=r"serve.*'keep_going'"):
        pipeline.serve(port=0, keep_going=True)


def test_failures_are_logged_and_closing_raises_that_of_a_file(x, caplog):
    pipeline = compiled(x, {"bad": sk.op(lambda frame: 1 / 0, returns=sk.Type.object())(x)})
    server = pipeline.serve(lambda: time.sleep(0.002) or gray(0), port=0, results="/dev/full")
    eventually(lambda: not server.wait(0.01) and "/dev/full" in caplog.text and server.stats()["errors"] > 20)
    assert request(server, "/healthz")[0] == 200
    with pytest.raises(sk.Error, match="/dev/full"):
        server.close()
    assert 1 <= caplog.text.count("ZeroDivisionError") < 20


def test_it_ends_when_another_thread_closes_it_and_when_it_is_dropped(x):
    server = compiled(x, x).serve(port=0)
    threading.Timer(0.05, server.close).start()
    assert server.wait()
    port = compiled(x, x).serve(port=0).port

    def is_free():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) != 0

    eventually(is_free)


SCRIPT = """
slow = sk.op(lambda frame: time.sleep(0.001) or {"seen": True}, returns=sk.Type.object())
pipeline = sk.compile(x, {"seen": slow(x), "picture": sk.op(lambda frame: frame)(x)}, backends=["opencv"])
server = pipeline.serve(lambda: np.zeros((48, 64), np.uint8), port=0, results="r.jsonl")
while server.stats()["frames"] < 3:
    server.wait(0.01)
"""


def test_ctrl_c_ends_the_wait_and_the_files_are_finished(tmp_path):
    with start_script(SCRIPT + "print('serving')\nserver.wait()", cwd=tmp_path) as process:
        assert process.stdout.readline() == "serving\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1].endswith("KeyboardInterrupt\n")
    assert lines_of(tmp_path / "r.jsonl")[2]["outputs"] == {"seen": {"seen": True}}


def test_a_script_may_end_while_it_is_watched(tmp_path):
    watch = """
import http.client
viewer = http.client.HTTPConnection("127.0.0.1", server.port)
viewer.request("GET", "/v1/sources/python/stream.mjpg")
assert viewer.getresponse().read(100)
"""
    # With a finalizer from before Skerry's import, Python runs all finalizers after Skerry's own work at exit.
    before = "import atexit, time, weakref; weakref.finalize(time, int); atexit.register(time.sleep, 0.1)\n"
    imports = "import numpy as np, skerry as sk; x = sk.input('x')"
    ended = subprocess.run(
        [sys.executable, "-c", before + imports + SCRIPT + watch], cwd=tmp_path, capture_output=True, timeout=120
    )
    assert (ended.returncode, ended.stderr) == (0, b"")
    assert all("error" not in line for line in lines_of(tmp_path / "r.jsonl"))
