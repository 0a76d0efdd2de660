"""The face mesh as a whole process: its time on one photo, and its peak memory on 1080p video, however it starts."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from contest import CORES, PROGRAMS, print_head, print_row, verdict

ROOT = Path(__file__).resolve().parents[2]
MOST_SECONDS = 0.5
MOST_MEGABYTES = 250


def measure(command: list[str | Path]) -> tuple[str, float]:
    """Gives what a program printed, and its peak memory in MB."""
    with tempfile.TemporaryFile("w+") as messages:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=messages, text=True)
        printed = process.stdout.read() if process.stdout else ""
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode != 0:
            messages.seek(0)
            sys.exit(f"{command[0]} failed: {messages.read()}")
    return printed, usage.ru_maxrss * 1024 / 1e6


def from_demo_clip(target: Path, frames: int) -> Path:
    source = ROOT / ".deps/demo/carphone_pristine.mp4"
    options = f"-vf scale=1920:1080 -frames:v {frames} -preset veryfast".split()
    measure(["ffmpeg", "-v", "error", "-nostdin", "-i", source, *options, target])
    return target


@dataclass
class Way:
    name: str
    program: str | Path
    pipeline: Path
    cache: Path
    cold: bool = False
    seconds: list[float] = field(default_factory=list)

    def run(self, source: Path) -> tuple[str, float, float]:
        """Gives the results, the seconds from start to exit, and the peak memory in MB."""
        if self.cold:
            shutil.rmtree(self.cache, ignore_errors=True)
        os.environ.update(SKERRY_CACHE=str(self.cache), SKERRY_CACHE_MB="")
        start = time.perf_counter()
        results, megabytes = measure([PROGRAMS / self.program, "run", self.pipeline, source, "--results", "-"])
        return results, time.perf_counter() - start, megabytes


def loading_seconds(program: str | Path, runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        measure([PROGRAMS / program, "--version"])
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def points_of(results: str) -> list[list[float]]:
    meshes = (mesh for line in results.splitlines() for mesh in json.loads(line)["outputs"]["mesh"])
    return [point[:2] for mesh in meshes for point in mesh["points"]]


def compare_wheel(options: argparse.Namespace, photo: Path, clip: Path, scratch: Path) -> None:
    """The wheel's command starts Python first."""
    measure([sys.executable, "-m", "venv", scratch / "env"])
    measure([scratch / "env/bin/pip", "install", options.wheel])
    programs = {"this build": PROGRAMS / "skerry", "the wheel": scratch / "env/bin/skerry"}
    cases = {"photo, first run": (photo, True), "photo, second run": (photo, False), "video": (clip, False)}
    print_head(f"{options.wheel.name}, in seconds", ["Case", *programs, "Ratio", "Points apart, at most"])
    for case, (source, cold) in cases.items():
        ways = [Way(name, program, options.pipeline, scratch / name, cold) for name, program in programs.items()]
        ours, theirs = (np.array(points_of(way.run(source)[0])) for way in ways)
        if ours.size == 0 or ours.shape != theirs.shape:
            sys.exit("The two find different faces, or none, so these figures do not compare.")
        for way in ways * options.runs:
            way.seconds.append(way.run(source)[1])
        built, wheel = (statistics.median(way.seconds) for way in ways)
        print_row([case, f"{built:.3f}", f"{wheel:.3f}", f"{wheel / built:.2f}", f"{abs(ours - theirs).max():.2f} px"])


def bench(options: argparse.Namespace, scratch: Path) -> None:
    pipeline, bundle = options.pipeline, scratch / "bundle"
    photo = options.photo or from_demo_clip(scratch / "photo.jpg", 1)
    clip = options.video or from_demo_clip(scratch / "clip.mp4", 120)
    measure([PROGRAMS / "skerry", "build", pipeline, photo, clip, "-o", bundle])
    ways = [
        Way("first plain run", "skerry", pipeline, scratch / "cache", cold=True),
        Way("second plain run", "skerry", pipeline, scratch / "cache"),
        Way("bundle", "skerry", bundle, scratch / "empty", cold=True),
        Way("bundle, `skerry-runtime`", "skerry-runtime", bundle, scratch / "empty", cold=True),
    ]

    # They take turns, so that a slow spell of the machine falls on all.
    on_photo, on_clip, megabytes = set(), set(), []
    for way in ways * options.runs:
        results, seconds, _ = way.run(photo)
        on_photo.add(results)
        way.seconds.append(seconds)
    for way in ways:
        results, _, peak = way.run(clip)
        on_clip.add(results)
        megabytes.append(peak)
    if any(len(seen) != 1 or '"points"' not in seen.pop() for seen in (on_photo, on_clip)):
        sys.exit("The results differ, or hold no face, so these figures do not compare.")

    title = f"{pipeline.name} on {photo.name} and {clip.name}: {CORES} cores, median of {options.runs}"
    print_head(title, ["Start", "Seconds, one photo", "Range", "Of which loading libraries", "Peak MB, video"])
    for way, peak in zip(ways, megabytes, strict=True):
        spread = f"{min(way.seconds):.2f} to {max(way.seconds):.2f}"
        loading = loading_seconds(way.program, options.runs)
        print_row([way.name, f"{statistics.median(way.seconds):.2f}", spread, f"{loading:.2f}", f"{peak:.0f}"])
    quick = all(statistics.median(way.seconds) < MOST_SECONDS for way in ways[1:])
    print(f"\nThe bundle has {bundle.stat().st_size / 1e6:.1f} MB. All four give the same results, byte for byte.")
    print(f"Under {MOST_SECONDS} s as a bundle and on a second run: {verdict(quick)}")
    print(f"A bundle under {MOST_MEGABYTES} MB: {verdict(max(megabytes[2:]) < MOST_MEGABYTES)}")
    if options.wheel:
        compare_wheel(options, photo, clip, scratch)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench startup", description=__doc__)
    parser.add_argument("--pipeline", type=Path, default=ROOT / "examples/face_mesh/face_mesh.yaml")
    parser.add_argument("--photo", type=Path, help="by default a frame of the demo's clip")
    parser.add_argument("--video", type=Path, help="by default the demo's clip at 1920x1080")
    parser.add_argument("--wheel", type=Path, help="also compare this wheel with the build; the output must be `mesh`")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs is at least 1")
    with tempfile.TemporaryDirectory() as scratch:
        bench(options, Path(scratch))


if __name__ == "__main__":
    main()
