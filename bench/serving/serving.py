"""`skerry serve` beside `skerry run`: with nobody watching, with photos sent to it, and with many cameras."""

import argparse
import json
import re
import selectors
import socket
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import endurance
from contest import CORES, print_head, print_row, scratch_folder, verdict
from served import ROOT, Arguments, run, serve_to_the_end, serving

CLIENTS = 8
MOST_COST, LEAST_RATE = 1.03, 0.85


@dataclass(frozen=True)
class Case:
    name: str
    pipeline: Arguments
    clip: Path
    # Enough for a run of some seconds.
    frames: int


def ffmpeg(*arguments: str | Path) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *arguments], check=True)


def photos_of(clip: Path, count: int, folder: Path, *filters: str) -> list[Path]:
    folder.mkdir()
    ffmpeg("-i", clip, "-frames:v", str(count), *filters, "-q:v", "3", folder / "%05d.jpg")
    return sorted(folder.iterdir())


def spread(ratios: Sequence[float]) -> str:
    return f"{statistics.median(ratios):.3f} ({min(ratios):.2f} to {max(ratios):.2f})"


def print_unwatched(case: Case, turns: int, folder: Path) -> None:
    arguments = [*case.pipeline, case.clip, "--frames", str(case.frames), "--results"]
    pairs = []
    for turn in range(turns):
        # Each goes first in turn, so that a drift in the machine's speed falls on both.
        order = [(run, "run.jsonl"), (serve_to_the_end, "serve.jsonl")][:: 1 if turn % 2 else -1]
        stats = {results: command([*arguments, results], folder) for command, results in order}
        pairs.append((stats["run.jsonl"], stats["serve.jsonl"]))
        if (folder / "run.jsonl").read_bytes() != (folder / "serve.jsonl").read_bytes():
            raise SystemExit(f"{case.name}: the server's results differ from the run's")
    work, clock = ([served[key] / ran[key] for ran, served in pairs] for key in ("processor_seconds", "seconds"))
    fps = statistics.median(ran["fps"] for ran, _ in pairs)
    met = max(statistics.median(work), statistics.median(clock)) < MOST_COST
    print_row([case.name, f"{fps:.0f}", spread(work), spread(clock), verdict(met)])


def post_all(port: int, photos: Sequence[Path]) -> list[bytes]:
    """Each client sends its next photo when it has the last one's answer. One thread serves them all, since they
    share the cores with the server."""
    answers = [b""] * len(photos)
    waiting = list(enumerate(photos))[::-1]
    with selectors.DefaultSelector() as selector:

        def send_next(client: socket.socket) -> None:
            if not waiting:
                return client.close()
            number, photo = waiting.pop()
            file = photo.read_bytes()
            client.sendall(
                b"POST /v1/run HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (len(file), file)
            )
            selector.register(client, selectors.EVENT_READ, (client, number, bytearray()))
            return None

        for _ in range(CLIENTS):
            send_next(socket.create_connection(("127.0.0.1", port)))
        while selector.get_map():
            for key, _ in selector.select():
                client, number, reply = key.data
                if not (received := client.recv(1 << 16)):
                    raise SystemExit(f"The server hung up on {photos[number].name}.")
                reply += received
                head, _, body = reply.partition(b"\r\n\r\n")
                if (length := re.search(rb"Content-Length: (\d+)", head)) and body and len(body) == int(length[1]):
                    answers[number] = bytes(body)
                    selector.unregister(client)
                    send_next(client)
    return answers


def print_posting(case: Case, output: str, turns: int, folder: Path) -> None:
    """Only `output` is compared: a folder's pictures follow each other, and so have tracks that sent ones lack."""
    photos = photos_of(case.clip, case.frames, folder / output)
    rates, ratios = [], []
    with serving(case.pipeline, folder) as server:
        post_all(server.port, photos[: 2 * CLIENTS])
        for _ in range(turns):
            rates.append(run([*case.pipeline, output, "--results", "run.jsonl"], folder)["fps"])
            start = time.perf_counter()
            answers = post_all(server.port, photos)
            ratios.append(len(photos) / (time.perf_counter() - start) / rates[-1])
    lines = (folder / "run.jsonl").read_bytes().splitlines()
    if any(
        json.loads(a)["outputs"][output] != json.loads(b)["outputs"][output]
        for a, b in zip(answers, lines, strict=True)
    ):
        raise SystemExit(f"{case.name}: a photo's answer differs from its line of the folder's results")
    print_row(
        [case.name, f"{statistics.median(rates):.0f}", spread(ratios), verdict(statistics.median(ratios) >= LEAST_RATE)]
    )


def main() -> None:
    parts = ("unwatched", "posting", "endurance")
    parser = argparse.ArgumentParser(prog="./dev bench serving", description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder with models/ and video/, as in docs/performance.md")
    parser.add_argument("--only", choices=parts, help="one part")
    parser.add_argument("--turns", type=int, default=27, help="of each comparison; 27 by default")
    parser.add_argument("--frames", type=int, default=100_000, help="of all the cameras; 100,000 by default")
    options = parser.parse_args()

    with scratch_folder() as folder:
        face = ROOT / ".deps/demo/carphone_pristine.mp4"
        ffmpeg("-stream_loop", "12", "-i", face, "-vf", "scale=704:576", "-preset", "veryfast", folder / "face.mp4")
        mesh = Case("The face mesh, 704x576", [ROOT / "examples/face_mesh/face_mesh.yaml"], folder / "face.mp4", 1500)
        cases = {"mesh": mesh}
        if options.data:
            model = f"models.finder.path={options.data.resolve()}/models/person-detection-0202.xml"
            pipeline: Arguments = [Path(__file__).with_name("people.yaml"), "--set", model]
            clip = options.data.resolve() / "video/one-by-one-person-detection.mp4"
            cases["found"] = Case("Counting people, 768x432", pipeline, clip, 300)
        print(f"# Serving on {CORES} cores\n\nRatios are the median of {options.turns} turns, and their range.")

        if options.only in (None, "unwatched"):
            print_head("With nobody watching", ["", "`run`'s fps", "Processor time over `run`'s", "Clock time", "Aim"])
            for case in cases.values():
                print_unwatched(case, options.turns, folder)
        if options.only in (None, "posting"):
            print_head(f"Photos from {CLIENTS} clients", ["", "A folder's fps", "Rate over the folder's", "Aim"])
            for output, case in cases.items():
                print_posting(case, output, options.turns, folder)
        if options.only in (None, "endurance"):
            photos = photos_of(face, 120, folder / "camera", "-vf", "scale=352:288")
            endurance.measure(mesh.pipeline, photos, options.frames, folder)


if __name__ == "__main__":
    main()
