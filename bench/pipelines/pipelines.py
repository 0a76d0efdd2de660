"""Whole pipelines on 1080p video: Skerry beside its peers, and beside the limit that decoding and the models set."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agreement import agree, read_lines, skerry_faces
from clips import CLIPS, FRAMES, make_clip
from pipeline_cases import CASES, HERE, ROOT, Case

DEPS = ROOT / ".deps"
BIN = ROOT / "build/bin"
PEERS = DEPS / "bench-pipelines"
PYTHON = PEERS / "bin/python"
CORES = len(os.sched_getaffinity(0))

Command = list[str | Path]


@dataclass(frozen=True)
class Run:
    """What a program says of its own work without its start-up, and its process's peak memory."""

    stats: dict[str, Any]
    megabytes: float

    def fps(self) -> float:
        return float(self.stats.get("fps") or self.stats["frames"] / self.stats["seconds"])

    def frames_per_processor_second(self) -> float:
        return float(self.stats["frames"] / self.stats["processor_seconds"])


def find_file(name: str, data: Path | None) -> Path | None:
    """Among the files that come from packages, or else anywhere under `data`."""
    folders = [DEPS / "demo", *PEERS.glob("lib/*/site-packages/skimage/data"), *([data] if data else [])]
    return next((path.resolve() for folder in folders for path in folder.rglob(name)), None)


def run(command: Command) -> Run:
    """The program prints JSON with its `frames`, its `processor_seconds`, and its `fps` or `seconds`."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        process = subprocess.Popen(command, stdout=output, stderr=messages)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        output.seek(0)
        messages.seek(0)
        if process.returncode != 0:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{messages.read()}")
        return Run(json.load(output), usage.ru_maxrss * 1024 / 1e6)


def peers_for(case: Case, models: dict[str, Path], precision: str) -> dict[str, Command]:
    """Each takes VIDEO FRAMES RESULTS, and writes a line with a list of faces for each frame."""
    peers: dict[str, Command] = {}
    # MediaPipe computes in f32, and a comparison gives both sides one precision.
    if case.output == "mesh" and precision == "f32":
        peers["MediaPipe"] = [PYTHON, HERE / "mediapipe_mesh.py", "track" if case.name == "tracking" else "search"]
    if case.name == "face_landmarks":
        peers["G-API"] = [BIN / "pipeline_gapi", precision, *models.values()]
    if case.name != "tracking":
        for mode in ("async", "loop"):
            peers[f"Python, {mode}"] = [PYTHON, HERE / "python_peer.py", mode, case.name, precision, *models.values()]
    return peers


def ratio(these: list[Run], those: list[Run], speed: Callable[[Run], float]) -> float:
    """The median over the rounds, since the machine's own speed drifts from one round to the next."""
    return statistics.median(speed(this) / speed(that) for this, that in zip(these, those, strict=True))


def report(runs: dict[str, list[Run]]) -> None:
    def ratios(each: list[Run], speed: Callable[[Run], float]) -> str:
        return f"{ratio(each, runs['limit'], speed):14.0%}{ratio(runs['Skerry'], each, speed):15.2f}"

    compared = f"{'of the limit':>14}{'Skerry / this':>15}"
    print(f"  {'':20}{'fps':>8}{'range':>16}{compared}{'processor ms':>16}{compared}{'peak MB':>10}")
    for name, each in runs.items():
        rates = [one.fps() for one in each]
        by_clock = (
            f"{statistics.median(rates):8.1f}{f'{min(rates):.0f} to {max(rates):.0f}':>16}{ratios(each, Run.fps)}"
        )
        milliseconds = 1000 / statistics.median(map(Run.frames_per_processor_second, each))
        by_processor = f"{milliseconds:16.2f}{ratios(each, Run.frames_per_processor_second)}"
        print(f"  {name:20}{by_clock}{by_processor}{max(one.megabytes for one in each):10.0f}")


def bench(case: Case, models: dict[str, Path], clip: Path, options: argparse.Namespace, scratch: Path) -> bool:
    frames, precision = str(options.frames), options.precision
    settings = [f"models.{name}.path={path}" for name, path in models.items()]
    job: Command = [case.pipeline, clip, "--precision", precision, *(f"--set={setting}" for setting in settings)]
    skerry: Command = [BIN / "skerry", "run", *job, "--frames", frames, "--stats", "-", "--results"]
    commands = {"Skerry": [*skerry, scratch / "Skerry"]}
    # This first run is not counted. It fills the caches, and tells how often the limit must run each model.
    model_runs = {island["name"]: island["runs"] for island in run(commands["Skerry"]).stats["islands"]}
    ours = skerry_faces(scratch / "Skerry", case.output)
    if len(ours) != options.frames:
        sys.exit(f"Skerry gave {len(ours)} frames of {clip}, not {frames}")

    if options.files:
        commands[f"Skerry, {options.files} files"] = [*skerry, scratch / "files", *[clip] * (options.files - 1)]
    if options.threads:
        commands[f"Skerry, --threads {options.threads}"] = [*skerry, scratch / "few", f"--threads={options.threads}"]
    if options.python:
        script: Command = ["env", f"PYTHONPATH={ROOT / 'build/python'}", sys.executable, HERE / "from_python.py"]
        commands["Skerry from Python"] = [
            *script,
            case.pipeline,
            precision,
            clip,
            frames,
            scratch / "module",
            *settings,
        ]
    commands["limit"] = [BIN / "pipeline_limit", clip, frames, str(CORES), precision]
    for name, path in models.items():
        commands["limit"] += [path, str(model_runs.get(name, 0) / options.frames)]
    peers = {} if options.no_peers else peers_for(case, models, precision)
    commands |= {name: [*command, clip, frames, scratch / name] for name, command in peers.items()}

    # They take turns, so that a slow spell of the machine falls on all.
    runs: dict[str, list[Run]] = {name: [] for name in commands}
    for _ in range(options.runs):
        for name, command in commands.items():
            runs[name].append(run(command))
    counts = ", ".join(f"{name} {model_runs.get(name, 0)}" for name in models)
    print(f"{case.name} on {clip.name}, {statistics.fmean(map(len, ours)):.1f} faces a frame; runs of {counts}")
    report(runs)
    latency = json.loads(subprocess.check_output([BIN / "skerry", "bench", *job, "--format", "json"]))["median_ms"]
    print(f"  One decoded frame alone takes {latency:.1f} ms.")
    agreed = [agree(name, ours, read_lines(scratch / name), case.tolerance) for name in peers]
    if options.python:
        agreed.append((scratch / "module").read_bytes() == (scratch / "Skerry").read_bytes())
    return all(agreed)


def prepare(case: Case, clip: str, data: Path | None) -> tuple[dict[str, Path], Path] | None:
    """The models and the video, unless a file is missing."""
    names = [*case.models.values(), CLIPS[clip].source]
    files = {name: path for name in names if (path := find_file(name, data))}
    if missing := [name for name in names if name not in files]:
        print(f"{case.name} on {clip} is left out: --data needs {', '.join(missing)}; see docs/performance.md")
        return None
    models = {name: files[file] for name, file in case.models.items()}
    return models, make_clip(clip, files[CLIPS[clip].source], DEPS / "clips")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench pipelines", description=__doc__)
    parser.add_argument("names", nargs="*", help="pipelines and clips, such as face_mesh and selfie; all by default")
    parser.add_argument("--data", type=Path, help="a folder that holds the files which no package has, at any depth")
    parser.add_argument("--frames", type=int, default=FRAMES)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--precision", choices=["f32", "auto"], default="f32")
    parser.add_argument("--files", type=int, help="also run Skerry on this many copies of the clip at once")
    parser.add_argument("--threads", type=int, help="also run Skerry with this thread budget")
    parser.add_argument("--python", action="store_true", help="also run Skerry through its Python package")
    parser.add_argument("--no-peers", action="store_true", help="measure only Skerry and the limit")
    options = parser.parse_args()
    if not 2 <= options.frames <= FRAMES or options.runs < 1:
        parser.error(f"--frames is 2 to {FRAMES}, and --runs at least 1")
    known = [*(case.name for case in CASES), *CLIPS]
    for name in set(options.names) - set(known):
        parser.error(f"there is no {name}; choose {', '.join(known)}")
    cases = [case for case in CASES if case.name in options.names] or CASES
    clips = [name for name in CLIPS if name in options.names]

    print(f"{CORES} cores, {options.frames} frames of 1080p, {options.precision}, median of {options.runs}")
    agreed = []
    with tempfile.TemporaryDirectory() as scratch:
        for case in cases:
            for clip in case.clips:
                if (not clips or clip in clips) and (files := prepare(case, clip, options.data)):
                    agreed.append(bench(case, *files, options, Path(scratch)))
    if not agreed:
        sys.exit("Nothing was measured; " + "; ".join(f"{case.name} has {' and '.join(case.clips)}" for case in cases))
    if not all(agreed):
        sys.exit("The outputs differ, so these speeds do not compare.")


if __name__ == "__main__":
    main()
