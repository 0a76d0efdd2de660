"""Runs the program, as `run` or as a server on loopback."""

import contextlib
import http.client
import json
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = ROOT / "build/bin/skerry"
Arguments = Sequence[str | Path]


def run(arguments: Arguments, folder: Path) -> Any:
    """Gives the statistics."""
    command = [PROGRAM, "run", *arguments, "--stats", "stats.json"]
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return json.loads((folder / "stats.json").read_text())


class Server:
    def __init__(self, process: subprocess.Popen[bytes], log: Path) -> None:
        self.process = process
        while not (found := re.search(r"serving on http://\S+:(\d+)/", log.read_text())):
            if process.poll() is not None:
                raise SystemExit(log.read_text())
            time.sleep(0.02)
        self.port = int(found[1])

    @contextlib.contextmanager
    def open(self, path: str) -> Iterator[http.client.HTTPResponse]:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("GET", path)
            yield connection.getresponse()

    def sources(self) -> list[Any]:
        with self.open("/v1/sources") as response:
            return list(json.load(response)["sources"])

    def has_ended(self) -> bool:
        return all(source["state"] in ("ended", "failed") for source in self.sources())

    def megabytes(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * 4096 / 1e6


@contextlib.contextmanager
def serving(arguments: Arguments, folder: Path) -> Iterator[Server]:
    log = folder / "messages.txt"
    command = [PROGRAM, "serve", *arguments, "--port", "0", "--stats", "stats.json"]
    with log.open("w") as file, subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stderr=file) as process:
        try:
            yield Server(process, log)
        finally:
            process.terminate()


def serve_to_the_end(arguments: Arguments, folder: Path) -> Any:
    """As `run`. It asks for the sources' states once a second, as a monitor would."""
    with serving(arguments, folder) as server:
        while not server.has_ended():
            time.sleep(1)
    return json.loads((folder / "stats.json").read_text())
