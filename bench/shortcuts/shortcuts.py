"""What `every: auto` and int8 gain in processor time over the f32 run on every frame, and what they lose."""

import argparse
import json
import socket
import statistics
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from contest import PROGRAMS, print_head, print_row, scratch_folder

HERE = Path(__file__).resolve().parent
DEPS = HERE.parents[1] / ".deps"
SKERRY = PROGRAMS / "skerry"
LEAST_SCORE, LEAST_IOU = 0.5, 0.5
AUTO = ["--set", "steps.found.every=auto"]
BLAZEFACE = ("steps.found.decoder=blazeface", "models.finder.input={color: rgb, fit: letterbox, scale: 2/255, mean: 1}")


@dataclass(frozen=True)
class Case:
    clip: str
    model: str
    line: tuple[int, int, int, int]
    settings: tuple[str, ...] = ()
    live: bool = True


# The rule's constants were chosen with an eye on these three.
FITTED = {
    "people": Case("one-by-one-person-detection.mp4", "person-detection-retail-0013.xml", (620, 0, 620, 432)),
    "cars": Case("car-detection.mp4", "vehicle-detection-0200.xml", (0, 216, 768, 216)),
    "square": Case("vtest.avi", "person-detection-0202.xml", (384, 0, 384, 576)),
}
OTHERS = {
    "people_0202": Case("one-by-one-person-detection.mp4", "person-detection-0202.xml", (620, 0, 620, 432)),
    "signing": Case("asl_book.mkv", "face-detection-adas-0001.xml", (0, 240, 640, 240)),
    # A stream would lose its rotation.
    "phone": Case("face_phone_rotated_hevc.mp4", "face-detection-adas-0001.xml", (540, 0, 540, 1440), live=False),
    "carphone": Case("carphone_pristine.mp4", "face_detection_short_range.tflite", (0, 0, 0, 144), BLAZEFACE),
}


@dataclass
class Run:
    seconds: float
    detections: int
    dropped: int
    outputs: dict[int, dict[str, Any]]

    def boxes(self, frame: int) -> list[dict[str, Any]]:
        """A frame that was dropped has none."""
        return [found for found in self.outputs.get(frame, {}).get("found") or [] if found["score"] >= LEAST_SCORE]

    def crossings(self) -> str:
        ways = Counter(entry["direction"] for outputs in self.outputs.values() for entry in outputs["crossed"] or [])
        return " + ".join(str(ways[way]) for way in sorted(ways)) or "0"


def call(*command: Any) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stderr)
    return done.stdout


def run(pipeline: Path, source: Path | str, *options: Any) -> Run:
    with scratch_folder() as folder:
        lines = call(SKERRY, "run", pipeline, source, *options, "--results", "-", "--stats", folder / "stats.json")
        stats = json.loads((folder / "stats.json").read_text())
    [model] = [island for island in stats["islands"] if island["backend"] == "openvino"]
    outputs = {line["frame"]: line["outputs"] for line in map(json.loads, lines.splitlines())}
    return Run(stats["processor_seconds"], model["runs"], stats["dropped"], outputs)


def run_live(pipeline: Path, clip: Path, frames: int, *options: Any) -> Run:
    """FFmpeg sends the clip's own packets at its own pace, as a camera would."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        url = f"tcp://127.0.0.1:{free.getsockname()[1]}"
    send = [
        "-re",
        "-i",
        str(clip),
        "-map",
        "0:v:0",
        "-c",
        "copy",
        "-flush_packets",
        "1",
        "-f",
        "nut",
        f"{url}?listen=1",
    ]
    with subprocess.Popen(["ffmpeg", "-v", "quiet", "-nostdin", *send]) as sender:
        try:
            return run(pipeline, url, *options, "--reconnect", "always", "--frames", frames)
        finally:
            sender.kill()


def iou(a: list[float], b: list[float]) -> float:
    shared = max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)
    return shared and shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared)


def f1(exact: Run, other: Run) -> float:
    right = boxes = 0
    for frame in exact.outputs:
        wanted, left = exact.boxes(frame), other.boxes(frame)
        boxes += len(wanted) + len(left)
        for box in wanted:
            overlap = [iou(box["box"], found["box"]) * (box["class"] == found["class"]) for found in left]
            if max(overlap, default=0) >= LEAST_IOU:
                del left[overlap.index(max(overlap))]
                right += 1
    return 2 * right / boxes


def find(name: str, data: Path | None) -> Path | None:
    folders = [*([data] if data else []), DEPS / "demo", DEPS / "clips"]
    return next((path.resolve() for folder in folders for path in folder.rglob(name)), None)


class Trial:
    """One case's runs. The variants take turns, so that a slow spell falls on all."""

    def __init__(self, case: Case, clip: Path, model: Path, folder: Path, rounds: int) -> None:
        self.clip = clip
        settings = [f"models.finder.path={json.dumps(str(model))}", f"steps.crossed.lines={list(case.line)}"]
        options = [part for setting in [*settings, *case.settings] for part in ("--set", setting)]
        plain = HERE / "count.yaml"
        self.int8 = folder / plain.name
        if not self.int8.exists():
            print(call(SKERRY, "quantize", plain, clip, *options, "-o", folder), end="", file=sys.stderr)
        self.variants = {
            "f32": (plain, options),
            "auto": (plain, options + AUTO),
            "int8": (self.int8, []),
            "auto, int8": (self.int8, AUTO),
        }
        self.runs: dict[str, list[Run]] = {name: [] for name in self.variants}
        for name, (pipeline, more) in list(self.variants.items()) * rounds:
            self.runs[name].append(run(pipeline, clip, *more))
        self.exact = self.runs["f32"][0]

    def add_live_run(self, variant: str) -> None:
        pipeline, options = self.variants[variant]
        self.runs[f"{variant}, live"] = [run_live(pipeline, self.clip, len(self.exact.outputs), *options)]

    def seconds(self, variant: str) -> float:
        return statistics.median(each.seconds for each in self.runs[variant])

    def speedup(self, variant: str) -> float:
        """Over f32 from the same kind of source: between a camera's frames the caches go cold."""
        return self.seconds("f32, live" if variant.endswith("live") else "f32") / self.seconds(variant)

    def row(self, variant: str) -> list[str]:
        first = self.runs[variant][0]
        figures = [f"{self.seconds(variant):.2f}", f"{self.speedup(variant):.1f}", f"{f1(self.exact, first):.3f}"]
        return [*figures, f"{first.detections / len(self.exact.outputs):.0%}", first.crossings(), str(first.dropped)]


def main() -> None:
    cases = FITTED | OTHERS
    parser = argparse.ArgumentParser(prog="./dev bench shortcuts", description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"of {', '.join(cases)}; by default all whose files are there")
    parser.add_argument("--data", type=Path, help="a folder with the clips and the models, at any depth")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the int8 models for the next run")
    parser.add_argument("--no-live", action="store_true", help="leave out the runs that take as long as their clips")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(cases):
        parser.error(f"there is no case '{unknown.pop()}'")

    trials = {}
    with scratch_folder() as folder:
        for name in options.cases or cases:
            case = cases[name]
            clip, model = find(case.clip, options.data), find(case.model, options.data)
            if clip and model:
                trials[name] = Trial(case, clip, model, (options.keep or folder) / name, options.runs)
            else:
                print(f"Leaving out {name}: put {case.model if clip else case.clip} under --data.", file=sys.stderr)
        # The clips play side by side, since each takes at most a third of a core.
        playing = [trial for name, trial in trials.items() if cases[name].live and not options.no_live]
        for variant in ("f32", "auto, int8"):
            with ThreadPoolExecutor(len(FITTED)) as pool:
                list(pool.map(Trial.add_live_run, playing, [variant] * len(playing)))

    columns = ["Case", "Run", "Processor seconds", "Speed-up", "F1", "Frames detected", "Crossings", "Dropped"]
    print_head("Shortcuts", columns)
    for name, trial in trials.items():
        for variant in trial.runs:
            print_row([name, variant, *trial.row(variant)])
    if set(FITTED) <= set(trials):
        for variant in [name for name in trials["people"].runs if "f32" not in name]:
            mean = statistics.geometric_mean(trials[name].speedup(variant) for name in FITTED)
            print(f"{variant}: {mean:.2f} times as fast on {', '.join(FITTED)}, in the geometric mean")


if __name__ == "__main__":
    main()
