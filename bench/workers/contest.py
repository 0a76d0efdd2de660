"""Has the workers do the same job in turns, and compares what they make."""

import contextlib
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pictures import DTYPES, Array, Size, stored

PROGRAMS = Path(__file__).resolve().parents[2] / "build/bin"
CORES = len(os.sched_getaffinity(0))
TURNS = 5


class CaseError(Exception):
    pass


class WorkerExit(SystemExit):
    """A worker has died. That ends the benchmark, unless the worker served only one case."""


@dataclass(frozen=True)
class Bound:
    """How far an element may be from Skerry's."""

    most: float = 0
    relative: bool = False
    outliers: float = 0

    def __str__(self) -> str:
        within = f"{self.most:.2g}{' of the largest' if self.relative else ''}" if self.most else "exact"
        return within + (f" but for {self.outliers:.0%}" if self.outliers else "")

    def check(self, name: str, ours: Array, theirs: Array) -> None:
        if ours.size != theirs.size or not ours.size:
            raise CaseError(f"{name} gives {theirs.size} elements, and Skerry {ours.size}")
        differ = ours != theirs
        distance = np.abs(ours[differ].astype(np.float64) - theirs[differ])
        limit = self.most * (float(np.abs(theirs).max()) if self.relative else 1)
        beyond = (distance.size - np.count_nonzero(distance <= limit)) / ours.size
        if beyond > self.outliers:
            raise CaseError(f"{name} differs by up to {distance.max():.3g}; {beyond:.2g} of it is past {limit:.3g}")


@dataclass(frozen=True)
class Case:
    name: str
    inputs: str
    bound: Bound = Bound()
    fluid: Bound | None = None
    about: str = ""
    stencil: bool = False
    # The JSON of a chain that the workers interpret. Without it, they look the name up.
    chain: str = ""


class Worker:
    def __init__(self, process: subprocess.Popen[str], folder: Path) -> None:
        self.process, self.folder = process, folder

    def ask(self, verb: str, **details: object) -> Any:
        assert self.process.stdin and self.process.stdout
        print(json.dumps({"do": verb, **details}), file=self.process.stdin, flush=True)
        line = self.process.stdout.readline()
        if not line:
            raise WorkerExit(f"{self.process.args!s} ended with status {self.process.wait()} in '{verb}' {details}")
        reply = json.loads(line)
        if "error" in reply:
            raise CaseError(" ".join(reply["error"].split()))
        return reply["answer"]

    def enter(
        self, case: Case, size: Size, threads: int = 1, allocating: bool = False, output_bytes: int = 0
    ) -> list["Contestant"]:
        inputs = [stored(self.folder, name, size) for name in case.inputs.split()]
        job = {"name": case.name, "threads": threads, "allocating": allocating, "output_bytes": output_bytes}
        return [Contestant(self, threads, **one) for one in self.ask("enter", inputs=inputs, chain=case.chain, **job)]


@dataclass(frozen=True)
class Contestant:
    worker: Worker
    threads: int
    id: int
    name: str
    note: str
    able: bool

    def prepare(self) -> float:
        return float(self.worker.ask("prepare", id=self.id))

    def outputs(self) -> Array:
        path = self.worker.folder / "outputs"
        dtype = self.worker.ask("save", id=self.id, path=str(path))
        return np.fromfile(path, DTYPES[dtype])

    def islands(self) -> list[dict[str, Any]]:
        return list(json.loads(self.note)["islands"])


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


@contextlib.contextmanager
def worker(library: str, folder: Path, environment: Mapping[str, str] | None = None) -> Iterator[Worker]:
    # Without the cache, compile times are real.
    pipe, variables = subprocess.PIPE, {**os.environ, "SKERRY_CACHE_MB": "0", **(environment or {})}
    with subprocess.Popen(PROGRAMS / f"worker_{library}", stdin=pipe, stdout=pipe, text=True, env=variables) as process:
        yield Worker(process, folder)


def enter_checked(
    skerry: Worker,
    peer: Worker,
    case: Case,
    size: Size,
    threads: int,
    only: Sequence[str] = (),
    allocating: bool = False,
) -> list[Contestant]:
    """Skerry and then the peers, all or `only` those, ready to run. It raises unless their outputs agree."""
    (ours,) = skerry.enter(case, size, threads, allocating)
    ours.prepare()
    expected = ours.outputs()
    peers = [
        one for one in peer.enter(case, size, threads, allocating, expected.nbytes) if not only or one.name in only
    ]
    for one in peers:
        if one.able and one.name != "copy":
            one.prepare()
            ((one.name == "Fluid" and case.fluid) or case.bound).check(one.name, expected, one.outputs())
    return [ours, *peers]


def race(
    contestants: Sequence[Contestant],
    seconds: float,
    count: int = TURNS,
    summary: Callable[[list[float]], float] = statistics.median,
) -> list[float]:
    """Each one's time for a call, over `count` turns. They take turns, so that a slow spell falls on all."""
    turns: list[list[float]] = [[] for _ in contestants]
    for _ in range(count):
        for one, times in zip(contestants, turns, strict=True):
            times.append(one.worker.ask("time", id=one.id, seconds=seconds / count))
            if one.threads > 1:
                time.sleep(0.01)  # Its threads spin for a while before they sleep.
    return [summary(times) for times in turns]


def print_row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |")


def print_head(title: str, columns: Sequence[str]) -> None:
    print(f"\n## {title}\n")
    print_row(columns)
    print("|" + "---|" * len(columns))


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def figure(number: float) -> str:
    """Three digits, and never an exponent."""
    return np.format_float_positional(number, precision=3, fractional=False, trim="-")
