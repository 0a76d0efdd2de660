"""Whole pipelines on 1080p video: Skerry beside its peers, and beside the limit that decoding and the models set."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from agreement import agree, read_lines, skerry_faces
from clips import FRAMES, Clip

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
DEPS = ROOT / ".deps"
BIN = ROOT / "build/bin"
PYTHON = DEPS / "bench-pipelines/bin/python"
CORES = len(os.sched_getaffinity(0))

Command = list[str | Path]


@dataclass(frozen=True)
class Case:
    """A detector, and a second model that runs once for each entry of the output `faces`."""

    pipeline: Path
    detector: Path
    second: Path
    faces: str


@dataclass(frozen=True)
class Run:
    fps: float
    megabytes: float
    cores: float


def cases_and_clips(folder: Path | None) -> tuple[list[Case], list[Clip]]:
    mesh = ("face_detection_short_range.tflite", "face_landmark.tflite")
    if folder is None:
        demo = DEPS / "demo"
        case = Case(ROOT / "examples/face_mesh/face_mesh.yaml", demo / mesh[0], demo / mesh[1], "mesh")
        return [case], [Clip("carphone", demo / "carphone_pristine.mp4")]

    table = [
        ("face_mesh", *mesh, "mesh"),
        ("face_landmarks", "face-detection-adas-0001.xml", "landmarks-regression-retail-0009.xml", "marks"),
        ("head_pose", "yunet_s_640_640.onnx", "fsanet-1x1-iter-688590.onnx", "faces"),
    ]
    images, models = folder / "data/images", folder / "data/models"
    cases = [Case(folder / f"pipelines/{name}.yaml", models / a, models / b, faces) for name, a, b, faces in table]
    return cases, [Clip("selfie", images / "astronaut.png"), Clip("crowd", images / "solvay_1927.jpg")]


def run(command: Command) -> Run:
    """The program prints JSON with its `fps`, or its `frames` and `seconds`. Memory and cores are the process's."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=messages)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        messages.seek(0)
        if process.returncode != 0:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{messages.read()}")
        stats = json.load(output)
    fps = stats["fps"] if "fps" in stats else stats["frames"] / stats["seconds"]
    return Run(fps, usage.ru_maxrss * 1024 / 1e6, (usage.ru_utime + usage.ru_stime) / seconds)


def peers_for(case: Case, precision: str) -> dict[str, Command]:
    """Each takes VIDEO FRAMES RESULTS, and writes a line with a list of faces for each frame."""
    name = case.pipeline.stem
    models: Command = [precision, case.detector, case.second]
    peers: dict[str, Command] = {}
    # MediaPipe computes in f32, and a comparison gives both sides one precision.
    if name == "face_mesh" and precision == "f32":
        peers["MediaPipe"] = [PYTHON, HERE / "mediapipe_mesh.py"]
    if name == "face_landmarks":
        peers["G-API"] = [BIN / "pipeline_gapi", *models]
    return peers | {"Python loop": [PYTHON, HERE / "python_loop.py", name, *models]}


def ratio(these: list[Run], those: list[Run]) -> float:
    """The median over the rounds, since the machine's own speed drifts from one round to the next."""
    return statistics.median(this.fps / that.fps for this, that in zip(these, those, strict=True))


def report(runs: dict[str, list[Run]]) -> None:
    print(f"  {'':20}{'fps':>8}{'range':>18}{'peak MB':>10}{'cores':>8}{'of the limit':>14}{'Skerry / this':>15}")
    for name, each in runs.items():
        spread = f"{min(one.fps for one in each):.1f} to {max(one.fps for one in each):.1f}"
        costs = f"{max(one.megabytes for one in each):10.0f}{statistics.median(one.cores for one in each):8.2f}"
        ratios = f"{ratio(each, runs['limit']):14.0%}{ratio(runs['Skerry'], each):15.2f}"
        print(f"  {name:20}{statistics.median(one.fps for one in each):8.1f}{spread:>18}{costs}{ratios}")


def bench(case: Case, clip: Path, options: argparse.Namespace, scratch: Path) -> bool:
    frames, precision = str(options.frames), options.precision
    job: Command = [case.pipeline, clip, "--precision", precision]
    skerry: Command = [BIN / "skerry", "run", *job, "--frames", frames, "--stats", "-", "--results"]
    commands = {"Skerry": [*skerry, scratch / "Skerry"]}
    # This first run is not counted. It fills the caches, and tells how often the limit must run the second model.
    run(commands["Skerry"])
    ours = skerry_faces(scratch / "Skerry", case.faces)
    if len(ours) != options.frames:
        sys.exit(f"Skerry gave {len(ours)} frames of {clip}, not {frames}")
    faces = statistics.fmean(map(len, ours))

    if options.files:
        commands[f"Skerry, {options.files} files"] = [*skerry, scratch / "files", *[clip] * (options.files - 1)]
    if options.threads:
        commands[f"Skerry, --threads {options.threads}"] = [*skerry, scratch / "few", f"--threads={options.threads}"]
    if options.python:
        script: Command = ["env", f"PYTHONPATH={ROOT / 'build/python'}", sys.executable, HERE / "from_python.py"]
        commands["Skerry from Python"] = [*script, case.pipeline, precision, clip, frames, scratch / "module"]
    limit: Command = [BIN / "pipeline_limit", clip, frames, str(CORES), precision]
    commands["limit"] = [*limit, case.detector, "1", case.second, str(faces)]
    peers = {} if options.no_peers else peers_for(case, precision)
    commands |= {name: [*command, clip, frames, scratch / name] for name, command in peers.items()}

    # They take turns, so that a slow spell of the machine falls on all.
    runs: dict[str, list[Run]] = {name: [] for name in commands}
    for _ in range(options.runs):
        for name, command in commands.items():
            runs[name].append(run(command))
    print(f"{case.pipeline.stem} on {clip.name}, {faces:.1f} faces a frame")
    report(runs)
    latency = json.loads(subprocess.check_output([BIN / "skerry", "bench", *job, "--format", "json"]))["median_ms"]
    print(f"  One decoded frame alone takes {latency:.1f} ms.")
    agreed = [agree(name, ours, read_lines(scratch / name)) for name in peers]
    if options.python:
        agreed.append((scratch / "module").read_bytes() == (scratch / "Skerry").read_bytes())
    return all(agreed)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench pipelines", description=__doc__)
    parser.add_argument("names", nargs="*", help="pipelines and clips, such as face_mesh and selfie; all by default")
    parser.add_argument("--data", type=Path, help="a folder with data/ and pipelines/; without it, the demo's files")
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
    cases, clips = cases_and_clips(options.data)
    known = [case.pipeline.stem for case in cases] + [clip.name for clip in clips]
    for name in set(options.names) - set(known):
        parser.error(f"there is no {name}{'' if options.data else ' without --data'}; choose {', '.join(known)}")
    cases = [case for case in cases if case.pipeline.stem in options.names] or cases
    clips = [clip for clip in clips if clip.name in options.names] or clips
    for path in [case.pipeline for case in cases] + [clip.source for clip in clips]:
        if not path.exists():
            parser.error(f"there is no {path}; check --data")

    videos = [clip.made_in(DEPS / "clips") for clip in clips]
    print(f"{CORES} cores, {options.frames} frames of 1080p, {options.precision}, median of {options.runs}")
    with tempfile.TemporaryDirectory() as scratch:
        agreed = [bench(case, video, options, Path(scratch)) for case in cases for video in videos]
    if not all(agreed):
        sys.exit("The outputs differ, so these speeds do not compare.")


if __name__ == "__main__":
    main()
