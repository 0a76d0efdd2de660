"""Clips, a camera on loopback, and ways to run the program, which SKERRY names."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import pytest

PIPELINE = """
skerry: 1
inputs: [frame]
steps:
  view: {op: flip, in: frame}
  peak: {op: reduce_max, in: gray}
  gray: {op: convert_color, in: frame, to: gray}
  rare: {op: every, in: peak, n: 20}
  seldom: {op: every, in: gray, n: 120}
outputs: [view, peak, rare, seldom]
"""
COMMAND = [os.environ["SKERRY"], "run", "p.yaml", "--backends", "opencv", "--threads", "1"]


def ffmpeg(*arguments):
    command = ["ffmpeg", "-v", "error", "-nostdin", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True).stdout


def packets(path, kind="v"):
    command = ["ffprobe", "-v", "error", "-select_streams", kind, "-show_packets", "-show_data_hash", "md5"]
    return json.loads(subprocess.run([*command, "-of", "json", path], check=True, capture_output=True).stdout)[
        "packets"
    ]


def run(*arguments, status=0, **options):
    """Gives the messages."""
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == status, done.stderr
    return done.stderr


def names(pattern):
    return sorted(str(path) for path in Path().glob(pattern) if not path.name.startswith("."))


def lines_of(*paths):
    return [json.loads(line) for path in paths for line in Path(path).read_text().splitlines()]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.yaml").write_text(PIPELINE)


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Ten seconds at 25 frames a second, with a rising tone."""
    path = tmp_path_factory.mktemp("clips") / "clip.mp4"
    tone = "aevalsrc=sin(400*t*(9+t)):d=10:s=48000"
    ffmpeg("-f", "lavfi", "-i", "testsrc2=64x48:25:10", "-f", "lavfi", "-i", tone, "-aac_coder", "fast", path)
    return path


class Camera:
    """Motion JPEG at 25 frames a second, while it is `on`."""

    def __init__(self, picture):
        self.on = True
        self.part = b"--part\r\nContent-Type: image/jpeg\r\n\r\n" + picture + b"\r\n"
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}/door"
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        with contextlib.suppress(OSError):
            while True:
                with self.listener.accept()[0] as client, contextlib.suppress(OSError):
                    client.recv(4096)
                    client.sendall(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=part\r\n\r\n")
                    while self.on:
                        client.sendall(self.part)
                        time.sleep(0.04)


@pytest.fixture
def camera(clip):
    made = Camera(ffmpeg("-i", clip, "-frames:v", 1, "-f", "mjpeg", "-"))
    yield made
    made.on = False
    made.listener.shutdown(socket.SHUT_RDWR)
    made.listener.close()


@contextlib.contextmanager
def running(*arguments):
    """Runs it during the block and then interrupts it. Its messages go to log.txt, and its statistics to stats.json."""
    with open("log.txt", "w") as log:
        process = subprocess.Popen([*COMMAND, *map(str, arguments), "--stats", "stats.json"], stderr=log)
    try:
        yield process
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0, Path("log.txt").read_text()
    finally:
        process.kill()
        process.wait()
