import contextlib
import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from takers import Broker, Hook

import skerry as sk

ROOT = Path(__file__).resolve().parents[2]
CLIP = ROOT / ".deps/demo/carphone_pristine.mp4"
PIPELINE = "skerry: 1\ninputs: [frame]\nsteps:\n  peak: {op: reduce_max, in: frame}\noutputs: [peak]\n"


class Run:
    """The program, on a clip of 120 frames unless `inputs` are given."""

    def __init__(self, folder, *arguments, inputs=(CLIP,), pipeline="p.yaml", command="run", **environment):
        folder.mkdir()
        (folder / "p.yaml").write_text(PIPELINE)
        self.folder = folder
        words = [os.environ["SKERRY"], command, pipeline, *inputs, "--backends=opencv", "--stats=-", *arguments]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        self.process = subprocess.Popen(words, cwd=folder, env=os.environ | environment, text=True, **pipes)

    def end(self):
        printed, self.messages = self.process.communicate(timeout=120)
        self.status, self.text = self.process.returncode, printed + self.messages
        self.stats = json.loads(printed or "{}")
        self.counts = counts(self.stats) if printed else None
        return self

    def close(self):
        self.process.kill()
        self.process.wait()


def counts(stats):
    return [(each["delivered"], each["dropped"], each["waiting"]) for each in stats["deliveries"]]


def delivery(stream):
    return stream.stats()["deliveries"][0]


def camera(size=1, pause=0.005):
    def frames():
        while True:
            time.sleep(pause)
            yield np.full(size, 0.123456, np.float32)

    return sk.Source(frames(), live=True)


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    for name in "SKERRY_WEBHOOK_SECRET", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE":
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def owned():
    with contextlib.ExitStack() as stack:
        yield lambda thing: stack.enter_context(contextlib.closing(thing))


@pytest.fixture
def start(tmp_path, owned):
    folders = (tmp_path / f"run{number}" for number in range(100))
    return lambda *arguments, **options: owned(Run(next(folders), *arguments, **options))


@pytest.fixture
def new_broker(tmp_path, owned):
    return lambda *settings, **general: owned(Broker(tmp_path, *settings, **general))


@pytest.fixture
def broker(new_broker):
    return new_broker()


@pytest.fixture
def new_hook(owned):
    return lambda *answer, **options: owned(Hook(*answer, **options))


@pytest.fixture(scope="session")
def echo():
    x = sk.input("x")
    return sk.compile(x, {"y": x}, backends=["opencv"])


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """It is its own authority, and names localhost alone."""
    path = tmp_path_factory.mktemp("tls") / "localhost.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
    files = ["-out", path, "-keyout", path.with_suffix(".key")]
    subprocess.run([*request.split(), "-addext", "subjectAltName=DNS:localhost", *files], check=True)
    return path
