"""The program as a server, and cameras for it to read. All of them listen on loopback, on any free port."""

import contextlib
import functools
import http.client
import http.server
import io
import itertools
import json
import os
import random
import re
import signal
import socket
import subprocess
import threading
import time
import urllib.parse
from dataclasses import dataclass
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("SKERRY_BUILD", ROOT / "build")) / "bin/skerry"
PATIENCE = 60
TOKEN = "a-token-for-tests"
SIZE = (160, 120)

# It follows bright things, without a model.
PIPELINE = """\
skerry: 1
inputs: [frame]
steps:
  green: {op: extract_channel, in: frame, channel: 1}
  bright: {op: threshold, in: green, value: 128}
  found: {op: find_components, in: bright, min_area: 20}
  things: {op: track, in: found}
  crossed: {op: crossings, in: things, lines: [80, 0, 80, 120]}
  life: {op: events, in: things, picture: frame}
  view: {op: draw, in: frame, regions: things}
outputs: [things, crossed, life, view]
"""


def eventually(condition):
    """Gives the condition's first value that is true."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return value


@functools.cache
def picture(left=20, size=SIZE, kind="JPEG"):
    """The file of a dark picture with a white square of 24 pixels, at `left` and 48."""
    image = Image.new("RGB", size, (20, 30, 60))
    image.paste("white", (left, 48, left + 24, 72))
    file = io.BytesIO()
    image.save(file, kind, quality=90)
    return file.getvalue()


def moving_square(number):
    """It goes to and fro, and crosses the pipeline's line on every 30th frame."""
    return picture(8 + 4 * abs((number + 30) % 60 - 30))


@functools.cache
def noise():
    """A dark picture whose JPEG is large."""
    file = io.BytesIO()
    Image.frombytes("RGB", (480, 360), random.Random(1).randbytes(480 * 360 * 3)).point(lambda v: v // 3).save(
        file, "JPEG", quality=95
    )
    return file.getvalue()


def image_of(file):
    return Image.open(io.BytesIO(file))


def source_path(name, file=""):
    return f"/v1/sources/{urllib.parse.quote(name, safe='')}{file and '/'}{file}"


@contextlib.contextmanager
def web_server(respond, port=0):
    """Calls `respond(handler)` for each GET, and gives its port."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            with contextlib.suppress(ConnectionError):
                respond(self)

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


class Camera:
    """Sends `frame(number)` as Motion JPEG, at any path. While it is stopped, it hangs up on every request."""

    def __init__(self, frame=moving_square, fps=30):
        self.frame, self.fps = frame, fps
        self.connections = 0
        self.running = True
        self._cleanup = contextlib.ExitStack()
        self.port = self._cleanup.enter_context(web_server(self._respond))
        self.url = f"http://127.0.0.1:{self.port}/camera"

    def stop(self):
        self.running = False

    def start(self):
        self.running = True

    def close(self):
        self.stop()
        self._cleanup.close()

    def _respond(self, handler):
        if not self.running:
            return
        self.connections += 1
        handler.send_response(200)
        handler.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        handler.end_headers()
        for number in itertools.takewhile(lambda _: self.running, itertools.count()):
            file = self.frame(number)
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(file)}\r\n\r\n"
            handler.wfile.write(head.encode() + file + b"\r\n")
            time.sleep(1 / self.fps)


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body.decode())

    @property
    def error(self):
        return self.json["error"]


class Server:
    """`skerry serve pipeline.yaml ARGUMENTS` in `folder`. Requests carry the token, unless a header is set to None."""

    def __init__(self, folder, *arguments, pipeline=PIPELINE, token="", backends="opencv", program=PROGRAM, **options):
        self.folder, self.token = folder, token
        self._cleanup = contextlib.ExitStack()
        self.pipeline = pipeline if isinstance(pipeline, Path) else folder / "pipeline.yaml"
        if not isinstance(pipeline, Path):
            self.pipeline.write_text(pipeline)
        # Without fused kernels, nothing is compiled.
        command = [program, "serve", self.pipeline, "--port", "0", *(["--backends", backends] if backends else [])]
        self._log = folder / f"messages-{id(self)}.txt"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, *map(str, arguments)],
                cwd=folder,
                env=os.environ | {"SKERRY_TOKEN": token},
                stdin=subprocess.DEVNULL,
                stderr=log,
                **options,
            )

    def wait_until_serving(self):
        address = r"serving on (http://\S+:(\d+))/"
        eventually(lambda: re.search(address, self.messages) or self.process.poll() is not None)
        found = re.search(address, self.messages)
        assert found, self.messages
        self.url, self.port = found[1], int(found[2])

    @property
    def messages(self):
        return self._log.read_text(errors="replace")

    def stop(self, number=signal.SIGTERM):
        """Gives the exit status."""
        self.process.send_signal(number)
        return self.process.wait(PATIENCE)

    def reload(self):
        """Gives the message that says how it went."""
        outcome = re.compile(r"^skerry: (?:reloaded|cannot reload).*", re.MULTILINE)
        before = len(outcome.findall(self.messages))
        self.process.send_signal(signal.SIGHUP)
        return eventually(lambda: outcome.findall(self.messages)[before:])[0]

    def close(self):
        self._cleanup.close()
        crashed = (self.process.poll() or 0) < 0
        self.process.kill()
        self.process.wait()
        assert not crashed, self.messages

    def connect(self):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        self._cleanup.callback(connection.close)
        return connection

    def socket(self, text=""):
        """A bare connection, which has sent `text`."""
        connection = self._cleanup.enter_context(socket.create_connection(("127.0.0.1", self.port), PATIENCE))
        connection.sendall(text.encode())
        return connection

    def open(self, path, method="GET", body=None, headers=None, connection=None):
        """Gives a response whose body is still to be read."""
        given = ({"Authorization": f"Bearer {self.token}"} if self.token else {}) | (headers or {})
        connection = connection or self.connect()
        body = json.dumps(body) if isinstance(body, dict) else body
        connection.request(method, path, body, {name: value for name, value in given.items() if value is not None})
        return connection.getresponse()

    def request(self, method, path, body=None, headers=None):
        with contextlib.closing(self.connect()) as connection:
            response = self.open(path, method, body, headers, connection)
            return Reply(response.status, response.headers, response.read())

    def get(self, path, headers=None):
        return self.request("GET", path, headers=headers)

    def status(self):
        return self.get("/v1/status").json

    def sources(self):
        return {source["name"]: source for source in self.get("/v1/sources").json["sources"]}

    def wait_for(self, name, state="running", frames=0):
        """Gives the source, once it is in that state and has done that many frames."""

        def ready():
            source = self.sources().get(name)
            return source and source["state"] == state and source["frames"] >= frames and source

        return eventually(ready)

    def metrics(self):
        """By series, as in `skerry_http_refusals_total{reason="token"}`."""
        lines = self.get("/metrics").body.decode().split("\n")
        return {line.rpartition(" ")[0]: float(line.rpartition(" ")[2]) for line in lines if line.startswith("skerry")}

    def refusals(self, reason):
        return self.metrics()[f'skerry_http_refusals_total{{reason="{reason}"}}']


def events_of(response):
    """The name and the data of each server-sent event."""
    name = "message"
    for line in response:
        field, _, value = line.decode().removesuffix("\n").partition(": ")
        if field == "event":
            name = value
        elif field == "data":
            yield name, value
            name = "message"


def pictures_of(response):
    """The files of a Motion JPEG stream."""
    for line in response:
        if line.startswith(b"Content-Length: "):
            assert response.readline() == b"\r\n"
            yield response.read(int(line.split()[1]))


def write_sources(folder, **sources):
    """Gives the arguments that name the file."""
    (folder / "sources.yaml").write_text(json.dumps({"sources": sources}))
    return "--sources", folder / "sources.yaml"


@contextlib.contextmanager
def serving(folder, *arguments, **options):
    with contextlib.closing(Server(folder, *arguments, **options)) as server:
        server.wait_until_serving()
        yield server


@pytest.fixture
def serve(tmp_path):
    """Starts a `Server` in the test's folder."""
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(serving(tmp_path, *arguments, **options))


@pytest.fixture
def camera():
    with contextlib.closing(Camera()) as made:
        yield made


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    """Forty frames of the moving square."""
    path = tmp_path_factory.mktemp("clip") / "square.avi"
    command = ["ffmpeg", "-v", "error", "-f", "mjpeg", "-framerate", "30", "-i", "-", "-c", "copy", path]
    subprocess.run(command, input=b"".join(map(moving_square, range(40))), check=True)
    return path


@pytest.fixture(scope="module")
def door(tmp_path_factory):
    """A server for the tests that change nothing. It has no token, and one running camera, `door`."""
    folder = tmp_path_factory.mktemp("door")
    with contextlib.closing(Camera()) as made, serving(folder, *write_sources(folder, door=made.url)) as server:
        server.wait_for("door", frames=1)
        yield server
