import itertools
import os
import re
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import skerry as sk

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ["SKERRY_BUILD"]) / "bin/skerry"
DEMO = ROOT / ".deps/demo"
CLIP = DEMO / "carphone_pristine.mp4"
FACE_MESH = ROOT / "examples/face_mesh/face_mesh.yaml"


@pytest.fixture(scope="session")
def face_mesh():
    return sk.load(FACE_MESH)


@pytest.fixture
def x():
    return sk.input("x")


def numbers():
    return (np.float32([number]) for number in itertools.count())


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def skerry_threads():
    listing = subprocess.check_output(["sh", "-c", f"cat /proc/{os.getpid()}/task/*/comm 2>/dev/null; true"], text=True)
    return listing.count("skerry") + threading.active_count()


def start_script(code, **options):
    head = "import os, signal, sys, threading, time\nimport numpy as np\nimport skerry as sk\nx = sk.input('x')\n"
    # A shell's background jobs start with Ctrl-C ignored.
    head += "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
    command = [sys.executable, "-u", "-c", head + textwrap.dedent(code)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def run_script(code, **options):
    with start_script(code, **options) as process:
        try:
            printed, messages = process.communicate(timeout=400)
        finally:
            process.kill()
    assert (process.returncode, messages) == (0, "")
    return printed


def examples_in(page, heading=""):
    """The Python blocks of a page of the manual, from a heading on."""
    text = (ROOT / "docs" / page).read_text()
    return re.findall(r"```python\n(.*?)```", text[text.index(heading) :], re.DOTALL)
