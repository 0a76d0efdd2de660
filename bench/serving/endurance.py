"""Many cameras and viewers on one server, for a long time: is every frame accounted for, and is the memory level?"""

import contextlib
import json
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from contest import print_head, print_row, verdict
from served import Arguments, Server, serving

CAMERAS, VIEWERS, RATE = 16, 4, 25
# Memory counts as level if a line through the last three quarters of the run rises by less than this share.
MOST_GROWTH = 0.02


def film(listener: socket.socket, files: Sequence[bytes], count: int, phase: float, start: threading.Event) -> None:
    """A Motion JPEG camera that gives `count` frames to its one client."""
    with listener.accept()[0] as client:
        client.recv(4096)
        client.sendall(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n")
        start.wait()
        began = time.monotonic()
        for number in range(count):
            time.sleep(max(0, began + (number + phase) / RATE - time.monotonic()))
            file = files[number % len(files)]
            client.sendall(
                b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(file), file)
            )


def view(server: Server, name: str, seen: Counter[str]) -> None:
    with server.open(f"/v1/sources/{name}/stream.mjpg") as response:
        for line in response:
            if line.startswith(b"Content-Length: "):
                response.readline()
                seen[name] += response.read(int(line.split()[1])).startswith(b"\xff\xd8")


def listen(server: Server, told: Counter[str], ready: threading.Event) -> None:
    """Counts the frames that the lines tell of. Only the start of a line is parsed, which leaves the cores free."""
    with server.open("/v1/results") as response:
        ready.set()
        for line in response:
            if line.startswith(b"data: {"):
                head = json.loads(line[6 : line.index(b', "outputs": ')] + b"}")
                told[head["source"]] += 1 + head.get("dropped", 0)


def in_background(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def measure(pipeline: Arguments, photos: Sequence[Path], frames: int, folder: Path) -> None:
    files, each = [photo.read_bytes() for photo in photos], -(-frames // CAMERAS)
    names = [f"camera{number}" for number in range(CAMERAS)]
    seen: Counter[str] = Counter()
    told: Counter[str] = Counter()
    start = threading.Event()
    with contextlib.ExitStack() as stack:
        urls = {}
        for number, name in enumerate(names):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            in_background(film, listener, files, each, number / CAMERAS, start)
            urls[name] = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        (folder / "sources.yaml").write_text(json.dumps({"sources": urls}))
        # With that idle time, the viewers that never read stay connected to the end.
        options = ["--sources", "sources.yaml", "--frames", str(each), "--timeout", "60", "--idle-timeout", "86400"]
        server = stack.enter_context(serving([*pipeline, *options], folder))
        for path in (f"/v1/sources/{names[-1]}/stream.mjpg", "/v1/results"):
            stalled = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            stalled.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        for name in names[:VIEWERS]:
            in_background(view, server, name, seen)
        listening = in_background(listen, server, told, start)
        samples = []
        while all(source["state"] not in ("ended", "failed") for source in server.sources()):
            samples.append(server.megabytes())
            time.sleep(1)
        while not server.has_ended():
            time.sleep(0.1)
        sources = server.sources()
        server.process.terminate()
        listening.join()

    counted = all(one["frames"] + one["dropped"] + one["failed"] == each == told[one["name"]] for one in sources)
    settled = np.array(samples[len(samples) // 4 :])
    growth = np.polyfit(np.linspace(0, 1, len(settled)), settled, 1)[0]
    print_head(f"{CAMERAS} cameras at {RATE} fps, {VIEWERS} viewers, and two that never read", ["", "", "Aim"])
    done, dropped, failed = (sum(one[key] for one in sources) for key in ("frames", "dropped", "failed"))
    print_row([f"Of {each * CAMERAS} frames", f"{done} done, {dropped} dropped, {failed} failed", verdict(counted)])
    print_row(["Frames that a listener's lines tell of", told.total(), ""])
    print_row(["Pictures that the viewers got", f"{seen.total()} of {each * VIEWERS}", ""])
    memory = f"{settled.min():.0f} to {settled.max():.0f} MB, with a trend of {growth:+.1f} MB"
    print_row(["Memory after the first quarter", memory, verdict(growth < MOST_GROWTH * settled.mean())])
