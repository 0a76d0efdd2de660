"""`--save OUTPUT=rtsp://...`, to an FFmpeg that listens on loopback."""

import contextlib
import json
import socket
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import eventually, ffmpeg, lines_of, names, packets, run, running


@pytest.fixture
def port():
    """It stays bound, so that nobody else gets it, but nothing listens there."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@contextlib.contextmanager
def relay(port, path, file):
    listen = ["-rtsp_flags", "listen", "-i", f"rtsp://127.0.0.1:{port}/{path}"]
    with subprocess.Popen(["ffmpeg", "-v", "fatal", "-nostdin", *listen, "-c", "copy", file]) as process:
        try:
            yield process
        finally:
            process.kill()


def log():
    return Path("log.txt").read_text()


def test_a_relay_gets_every_frame_of_a_file(clip, port):
    with relay(port, "live/clip", "got.h264") as process:
        # It takes one connection, so only the kernel's table can say that it is ready.
        eventually(lambda: f"0100007F:{port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text())
        url = f"rtsp://me:hush-hush@127.0.0.1:{port}/live/{{source}}"
        messages = run(clip, "--save", f"view={url}", "--save", "view=own.mp4", "--stats", "stats.json")
        process.wait(30)
    assert "wrote rtsp://me:***@" in messages and "hush" not in messages + Path("stats.json").read_text()
    assert [index for index, each in enumerate(packets("got.h264")) if "K" in each["flags"]] == list(range(0, 250, 25))
    got, own = (np.frombuffer(ffmpeg("-i", name, "-f", "rawvideo", "-"), "u1") for name in ("got.h264", "own.mp4"))
    assert np.abs(got.astype(int) - own).mean() < 3


def test_a_file_that_no_relay_took_is_an_error(clip, port):
    url = f"rtsp://me:hush-hush@127.0.0.1:{port}/a"
    messages = run(clip, "--save", f"view={url}", "--results", "r.jsonl", status=1)
    assert "the relay took no frame" in messages and "Connection refused" in messages and "250 not written" in messages
    assert "hush" not in messages + Path("r.jsonl").read_text()
    assert sum("error" not in line for line in lines_of("r.jsonl")) == 250


def test_a_relay_may_come_late_and_be_restarted(camera, port):
    with running(camera.url, "--save", f"view=rtsp://127.0.0.1:{port}/a"):
        eventually(lambda: "the relay is not available" in log())
        for turn in (1, 2):
            with relay(port, "a", f"{turn}.h264"):
                eventually(lambda turn=turn: log().count("the relay is back") == turn)
            eventually(lambda turn=turn: log().count("the relay is lost") == turn)
    stats = json.loads(Path("stats.json").read_text())
    assert 0 < stats["unwritten"] < stats["frames"]


def test_a_relay_that_never_answers_holds_up_neither_camera_nor_stop(camera):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"rtsp://127.0.0.1:{mute.getsockname()[1]}/a"
        with running(camera.url, "--save", f"view={url}", "--save", "peak={frame}.npy"):
            eventually(lambda: len(names("*.npy")) > 20)
            stopped_at = time.monotonic()
    # It would have given the relay five seconds.
    assert time.monotonic() - stopped_at < 4
    stats = json.loads(Path("stats.json").read_text())
    assert stats["unwritten"] == stats["frames"]


@pytest.mark.parametrize(
    ("save", "cure"),
    [
        ("view=rtsp://me:hush@127.0.0.1:PORT/{time}", "take {time} out"),
        ("view=rtsp://127.0.0.1:PORThu/sh@127.0.0.1:PORT/a", "write / as %2F"),
        ("view=rtmp://me:hush@127.0.0.1:PORT/a", "a relay's rtsp://"),
        ("peak=rtsp://me:hush@127.0.0.1:PORT/a", "peak"),
    ],
)
def test_what_no_relay_can_take_is_refused(clip, port, save, cure):
    messages = run(clip, "--save", save.replace("PORT", str(port)), status=2)
    assert cure in messages and "hush" not in messages and "hu/sh" not in messages


def test_two_sources_need_two_paths(clip, port):
    url = f"rtsp://me:hush@127.0.0.1:{port}/"
    assert "me:***@" in run(clip, clip, "--save", f"view={url}a", status=2)
    assert "me:***@" in run(clip, clip, "--save", f"view={url}{{source}}", status=2)
