"""Whole pipelines on 1080p video: Skerry beside MediaPipe, and beside the limit that decoding and the models set."""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
DEPS = ROOT / ".deps"
CORES = len(os.sched_getaffinity(0))
CLIP_FRAMES = 240
# The mean distance between the two meshes of a face, as a share of its width, up to which they count as the same.
MESH_TOLERANCE = 0.02

NOISE = "noise=alls=3:allf=t"
TURN = f"rotate='0.45*sin(t)':ow=1920:oh=1080:c=gray,{NOISE},scale=out_color_matrix=bt709"
FILTERS = {
    "selfie": f"crop=320:300:64:0,scale=1600:1500,{TURN}",
    "crowd": f"crop=1920:1080:'540+500*sin(t/2)':'620+60*sin(t)',{NOISE}",
    "carphone": f"fps=30,scale=1760:1440,setsar=1,{TURN}",
}

Command = list[str | Path]


@dataclass(frozen=True)
class Case:
    """A detector, and a second model that runs once for each entry of the output `faces`."""

    pipeline: Path
    clip: str
    clip_source: Path
    detector: Path
    second: Path
    faces: str


@dataclass(frozen=True)
class Run:
    fps: float
    megabytes: float


def cases_for(folder: Path | None) -> list[Case]:
    mesh = ("face_detection_short_range.tflite", "face_landmark.tflite")
    if folder is None:
        demo, pipeline = DEPS / "demo", ROOT / "examples/face_mesh/face_mesh.yaml"
        return [Case(pipeline, "carphone", demo / "carphone_pristine.mp4", demo / mesh[0], demo / mesh[1], "mesh")]

    selfie, crowd = ("selfie", "astronaut.png"), ("crowd", "solvay_1927.jpg")
    table = [
        ("face_mesh", *selfie, *mesh, "mesh"),
        ("face_landmarks", *crowd, "face-detection-adas-0001.xml", "landmarks-regression-retail-0009.xml", "marks"),
        ("head_pose", *crowd, "yunet_s_640_640.onnx", "fsanet-1x1-iter-688590.onnx", "faces"),
    ]
    images, models = folder / "data/images", folder / "data/models"
    return [
        Case(folder / f"pipelines/{name}.yaml", clip, images / picture, models / detector, models / second, faces)
        for name, clip, picture, detector, second, faces in table
    ]


def clip_for(case: Case) -> Path:
    clip = DEPS / "clips" / f"{case.clip}.mp4"
    if not clip.exists():
        print(f"Making {clip.name}", file=sys.stderr)
        clip.parent.mkdir(exist_ok=True)
        repeat = "-stream_loop -1" if case.clip_source.suffix == ".mp4" else "-loop 1 -framerate 30"
        x264 = f"-frames:v {CLIP_FRAMES} -c:v libx264 -preset veryfast -b:v 4M -colorspace bt709 -f mp4"
        source: Command = ["ffmpeg", "-v", "error", "-nostdin", "-y", *repeat.split(), "-i", case.clip_source]
        partial = clip.with_suffix(".partial")
        measure([*source, "-vf", f"{FILTERS[case.clip]},format=yuv420p", *x264.split(), partial])
        partial.rename(clip)
    return clip


def measure(command: Command) -> tuple[str, float]:
    """Gives what a program printed, and its peak memory in MB."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        process = subprocess.Popen(command, stdout=output, stderr=messages)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        output.seek(0)
        messages.seek(0)
        if process.returncode != 0:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{messages.read()}")
        return output.read(), usage.ru_maxrss * 1024 / 1e6


def run(command: Command, frames: int) -> Run:
    printed, megabytes = measure(command)
    stats = json.loads(printed)
    if stats.get("frames", frames) != frames:
        sys.exit(f"{command[0]} gave {stats['frames']} frames, not {frames}")
    return Run(stats["fps"] if "fps" in stats else frames / stats["seconds"], megabytes)


def faces_in(results: Path, output: str) -> Iterator[list[Any]]:
    with results.open() as lines:
        for line in lines:
            yield json.loads(line)["outputs"][output]


def meshes_agree(ours: Path, theirs: Path) -> bool:
    distances, odd_frames = [], 0
    for mine, other in zip(faces_in(ours, "mesh"), faces_in(theirs, "mesh"), strict=True):
        odd_frames += bool(mine) != bool(other)
        if mine and other:
            points = other[0]["points"]
            width = max(x for x, _ in points) - min(x for x, _ in points)
            pairs = zip(mine[0]["points"], points, strict=True)
            distances.append(statistics.mean(math.dist(a, b) for a, b in pairs) / width)
    mean = statistics.mean(distances or [math.inf])
    print(f"  The meshes differ by {mean:.2%} of the face's width; only one finds a face in {odd_frames} frames.")
    return mean <= MESH_TOLERANCE and odd_frames <= len(distances) / 20


def report(runs: dict[str, list[Run]]) -> None:
    fps = {name: statistics.median(one.fps for one in each) for name, each in runs.items()}
    print(f"  {'':10}{'fps':>8}{'range':>16}{'peak MB':>10}{'Skerry / this':>16}")
    for name, each in runs.items():
        spread = f"{min(one.fps for one in each):.1f} to {max(one.fps for one in each):.1f}"
        peak = max(one.megabytes for one in each)
        print(f"  {name:10}{fps[name]:8.1f}{spread:>16}{peak:10.0f}{fps['Skerry'] / fps[name]:16.2f}")


def bench(case: Case, options: argparse.Namespace, scratch: Path) -> bool:
    clip, frames, precision = clip_for(case), str(options.frames), options.precision
    ours, theirs = scratch / "skerry.jsonl", scratch / "mediapipe.jsonl"
    skerry: Command = [ROOT / "build/bin/skerry", "run", case.pipeline, clip, "--frames", frames]
    skerry += ["--precision", precision, "--results", ours, "--stats", "-"]
    # This first run is not counted. It fills the caches, and tells how often the limit must run the second model.
    run(skerry, options.frames)
    faces = statistics.mean(len(found) for found in faces_in(ours, case.faces))

    limit: Command = [ROOT / "build/bin/pipeline_limit", clip, frames, str(CORES), precision]
    commands = {"Skerry": skerry, "limit": [*limit, case.detector, "1", case.second, str(faces)]}
    # MediaPipe computes in f32, and a comparison gives both sides one precision.
    if case.faces == "mesh" and precision == "f32":
        commands["MediaPipe"] = [DEPS / "bench-pipelines/bin/python", HERE / "mediapipe_mesh.py", clip, frames, theirs]

    # They take turns, so that a slow spell of the machine falls on all.
    runs: dict[str, list[Run]] = {name: [] for name in commands}
    for _ in range(options.runs):
        for name, command in commands.items():
            runs[name].append(run(command, options.frames))
    print(f"{case.pipeline.stem} on {clip.name}, {faces:.1f} faces a frame")
    report(runs)
    return "MediaPipe" not in commands or meshes_agree(ours, theirs)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench pipelines", description=__doc__)
    parser.add_argument("names", nargs="*", help="face_mesh, face_landmarks or head_pose; all by default")
    parser.add_argument("--data", type=Path, help="a folder with data/ and pipelines/; without it, the demo's files")
    parser.add_argument("--frames", type=int, default=CLIP_FRAMES)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--precision", choices=["f32", "auto"], default="f32")
    options = parser.parse_args()
    if not 1 <= options.frames <= CLIP_FRAMES or options.runs < 1:
        parser.error(f"--frames is 1 to {CLIP_FRAMES}, and --runs at least 1")
    cases = {case.pipeline.stem: case for case in cases_for(options.data)}
    for name in options.names or cases:
        if name not in cases:
            parser.error(f"there is no {name}{'' if options.data else ' without --data'}; choose {', '.join(cases)}")
        if not cases[name].pipeline.exists():
            parser.error(f"there is no {cases[name].pipeline}; check --data")

    print(f"{CORES} cores, {options.frames} frames of 1080p, {options.precision}, median of {options.runs}")
    with tempfile.TemporaryDirectory() as scratch:
        agreed = [bench(cases[name], options, Path(scratch)) for name in options.names or cases]
    if not all(agreed):
        sys.exit("The outputs differ, so these speeds do not compare.")


if __name__ == "__main__":
    main()
