"""Clips of live sources, which are lost, come back and never wait."""

import contextlib
import http.server
import itertools
import os
import subprocess
import threading
import time

import numpy as np
import pytest
from footage import decoded, eventually, film, server, write_pipeline

import skerry as sk


def camera_url(port):
    return f"rtsp://admin:s3cret@127.0.0.1:{port}/live"


def pipeline_with(event):
    """Its frames are events while `event` is set."""

    @sk.op(returns=sk.Type.tensor([1], np.float32))
    def ask(_):
        return np.float32([event.is_set()])

    frame = sk.input("frame")
    gray = sk.convert_color(frame, to="gray")
    return sk.compile(frame, {"gray": gray, "event": ask(gray)}, backends=["opencv"])


def take(stream, count):
    return list(itertools.islice(stream, count))


def until_event(stream, event):
    event.set()
    results = []
    while not (results and results[-1]["event"][0]):
        results.append(next(stream))
    event.clear()
    return results


def test_a_cameras_clip_is_its_own_frames_and_ends_at_a_stop(tmp_path):
    event = threading.Event()
    pipeline = pipeline_with(event)
    clips = {"clips": {"event": tmp_path / "{time}.mp4"}, "clip_before": 0.4, "clip_after": 600}
    with server("rtsp_server.py", 0) as (_, port), pipeline.stream(camera_url(port), keep_all=True, **clips) as stream:
        results = take(stream, 25) + until_event(stream, event)
        at = len(results) - 1
        results += take(stream, 10)
        eventually(lambda: list(tmp_path.glob("*Z.mp4.partial")))
    (clip,) = tmp_path.glob("[!.]*")
    assert clip.suffix == ".mp4"
    seen = [np.asarray(result["gray"]).tobytes() for result in results]
    copied = [np.asarray(result["gray"]).tobytes() for result in pipeline.stream(clip)]
    first = seen.index(copied[0])
    assert at - 16 <= first <= at - 10
    assert copied[: len(seen) - first] == seen[first:]


@pytest.mark.parametrize("picture", [None, "gray"])
def test_a_clip_ends_on_time_though_the_camera_is_lost(tmp_path, picture):
    event = threading.Event()
    clips = {"clips": {"event": tmp_path / "{frame}.mkv"}, "clip_before": 0.4, "clip_after": 1, "clip_from": picture}
    with (
        server("rtsp_server.py", 0) as (camera, port),
        pipeline_with(event).stream(camera_url(port), keep_all=True, **clips) as stream,
    ):
        take(stream, 15)
        frame = until_event(stream, event)[-1].frame
        camera.kill()
        eventually((tmp_path / f"{frame}.mkv").exists)
    assert len(decoded(tmp_path / f"{frame}.mkv")) > 10


@contextlib.contextmanager
def jpeg_camera(*connections):
    """Sends each list of pictures on a connection of its own, and stays silent after the last."""
    left, over = list(connections), threading.Event()

    class Camera(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            pictures = left.pop(0) if left else []
            with contextlib.suppress(OSError):
                self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=x\r\n\r\n")
                for picture in pictures:
                    self.wfile.write(b"--x\r\nContent-Type: image/jpeg\r\n\r\n" + picture.read_bytes() + b"\r\n")
                    time.sleep(0.02)
            if not left:
                over.wait()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Camera) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listener.server_port}/video"
        finally:
            over.set()
            listener.shutdown()


def pictures(folder, name, flashes, count, **options):
    film(folder / f"{name}%03d.jpg", flashes, "", frames=count, **options)
    return sorted(folder.glob(f"{name}*.jpg"))


def test_a_jpeg_cameras_clip_goes_on_across_losses(tmp_path):
    small, large = pictures(tmp_path, "a", [5], 20), pictures(tmp_path, "b", [], 15, size="128x96")
    pipeline = sk.load(write_pipeline(tmp_path), backends=["opencv"])
    clips = {"clips": {"flash": tmp_path / "{frame}.mkv"}, "clip_before": 60, "clip_after": 60}
    with jpeg_camera(small[:10], small[10:], large) as url:
        list(pipeline.stream(sk.Source(url, frames=30), keep_all=True, **clips))
    sums = {name: [checksum for _, checksum in decoded(tmp_path / name)] for name in ("5.mkv", "5.2.mkv")}
    assert sums["5.mkv"] == [checksum for _, checksum in decoded(tmp_path / "a%03d.jpg")]
    assert sums["5.2.mkv"] == [checksum for _, checksum in decoded(tmp_path / "b%03d.jpg")][:10]


def test_a_blocked_disk_does_not_stall_the_camera(tmp_path):
    pipeline = sk.load(write_pipeline(tmp_path), backends=["opencv"])
    os.mkfifo(tmp_path / "2.mkv")
    clips = {"clips": {"flash": tmp_path / "{frame}.mkv"}, "clip_before": 0, "clip_after": 0}
    with jpeg_camera(pictures(tmp_path, "a", [2, 20], 40)) as url:
        with pipeline.stream(url, keep_all=True, **clips) as stream:
            assert take(stream, 30)[-1].frame == 29
            assert not (tmp_path / "20.mkv").exists()
            (tmp_path / "piped.mkv").write_bytes((tmp_path / "2.mkv").read_bytes())
        own = decoded(tmp_path / "a%03d.jpg")
        assert decoded(tmp_path / "piped.mkv") == [(0, own[2][1])]
        assert decoded(tmp_path / "20.mkv") == [(0, own[20][1])]


def test_a_blocked_disk_costs_a_bounded_memory_and_an_error(tmp_path):
    pipeline = sk.load(write_pipeline(tmp_path), backends=["opencv"])
    large = pictures(tmp_path, "a", [2], 90)
    for picture in large:
        megabyte_of_comments = (b"\xff\xfe\xff\xff" + b" " * 0xFFFD) * 16
        picture.write_bytes(b"\xff\xd8" + megabyte_of_comments + picture.read_bytes()[2:])
    os.mkfifo(tmp_path / "2.mkv")
    clips = {"clips": {"flash": tmp_path / "{frame}.mkv"}, "clip_before": 0, "clip_after": 600}
    with jpeg_camera(large) as url, pytest.raises(sk.Error, match="it lacks frames"):
        stream = pipeline.stream(sk.Source(url, frames=85), keep_all=True, **clips)
        take(stream, 85)
        reader = subprocess.Popen("cat 2.mkv > piped.mkv", shell=True, cwd=tmp_path)
        stream.close()
    reader.wait()
    assert 60 < len(decoded(tmp_path / "piped.mkv")) <= 65


def test_a_clip_ends_on_time_though_every_frame_fails(tmp_path):
    @sk.op(returns=sk.Type.tensor([1], np.float32), stateful=True)
    def once(_, state):
        if state:
            raise ValueError("no more")
        state["seen"] = True
        return np.float32([1])

    frame = sk.input("frame")
    pipeline = sk.compile(frame, {"event": once(frame)}, backends=["opencv"])
    clips = {"clips": {"event": tmp_path / "clip{frame}.mp4"}, "clip_after": 0.2}
    with (
        server("rtsp_server.py", 0) as (_, port),
        pipeline.stream(camera_url(port), keep_going=True, **clips) as stream,
    ):
        eventually(lambda: take(stream, 1) and list(tmp_path.glob("clip*.mp4")))
