"""Decoders written as functions: FastestDet's beside its model, and YOLOv8's beside the built-in one."""

import argparse
import json
import statistics
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from contest import PROGRAMS, figure, print_head, print_row, scratch_folder, verdict

HERE = Path(__file__).resolve().parent
DEMO_CLIP = HERE.parents[1] / ".deps/demo/carphone_pristine.mp4"
WARM_UP_FRAMES = 10
YOLO_CELLS, YOLO_CLASSES = 8400, 80
OBJECTS, CANDIDATES_EACH = 6, 8


@dataclass
class Measured:
    """Each frame's microseconds in the model, and in all the islands after it; and the last run's detections."""

    model: list[float] = field(default_factory=list)
    decoder: list[float] = field(default_factory=list)
    detections: list[list[dict[str, Any]]] = field(default_factory=list)

    def add_trace(self, trace: Path) -> None:
        frames = defaultdict(list)
        for event in json.loads(trace.read_text())["traceEvents"]:
            if event["ph"] == "X" and event["args"]["frame"] >= WARM_UP_FRAMES:
                frames[event["args"]["frame"]].append(event)
        for events in frames.values():
            [model] = [event for event in events if event["cat"] == "openvino"]
            self.model.append(model["dur"])
            self.decoder.append(sum(event["dur"] for event in events if event["ts"] > model["ts"]))


def measure(
    model: dict[str, Any], step: dict[str, Any], decoders: list[str], video: Path, options: argparse.Namespace
) -> list[Measured]:
    """The decoders take turns, so that a slow spell falls on all."""
    results = [Measured() for _ in decoders]
    with scratch_folder() as folder:
        file, trace = folder / "pipeline.yaml", folder / "trace.json"
        for decoder, result in list(zip(decoders, results, strict=True)) * options.runs:
            steps = {"found": {"op": "detect", "model": "net", "in": "frame", "decoder": decoder, **step}}
            pipeline = {"skerry": 1, "import": [HERE / "functions.yaml"], "inputs": ["frame"], "models": {"net": model}}
            file.write_text(json.dumps({**pipeline, "steps": steps, "outputs": ["found"]}, default=str))
            command = [options.skerry, "run", file, video, "--frames", str(options.frames), "--threads", "1"]
            done = subprocess.run([*command, "--trace", trace, "--results", "-"], capture_output=True, text=True)
            if done.returncode != 0:
                sys.exit(done.stderr)
            result.add_trace(trace)
            result.detections = [json.loads(line)["outputs"]["found"] for line in done.stdout.splitlines()]
    rows = [
        [[*one["box"], one["score"], one["class"]] for frame in each.detections for one in frame] for each in results
    ]
    for decoder, found in zip(decoders, rows, strict=True):
        if not found or len(found) != len(rows[0]) or not np.allclose(found, rows[0], rtol=0, atol=1e-3):
            sys.exit(f"the {len(found)} detections of '{decoder}' differ from the {len(rows[0])} of '{decoders[0]}'")
    return results


def write_yolo_stand_in(path: Path) -> None:
    """A model that writes a YOLOv8 output afresh on each run: a few objects, each seen by several cells, in noise."""
    random = np.random.default_rng(0)
    output = random.uniform(0, 0.001, (1, 4 + YOLO_CLASSES, YOLO_CELLS)).astype(np.float32)
    output[0, :4] = random.uniform(20, 620, (4, YOLO_CELLS))
    for cells in random.choice(YOLO_CELLS, (OBJECTS, CANDIDATES_EACH), replace=False):
        box = np.concatenate([random.uniform(100, 540, 2), random.uniform(60, 200, 2)])
        output[0][:4, cells] = box[:, None] + random.normal(0, 1, (4, CANDIDATES_EACH))
        output[0, 4 + random.integers(YOLO_CLASSES), cells] = random.uniform(0.3, 0.9, CANDIDATES_EACH)
    # The output depends on the picture, by a rounding error, or the engine would compute it once.
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 13]>
        yolo (float[1, 3, 640, 640] images) => (float{list(output.shape)} output0) <float tiny = {{1e-9}}> {{
            mean = ReduceMean <keepdims = 0> (images)
            nudge = Mul(mean, tiny)
            output0 = Add(stored, nudge)
        }}""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(output, "stored"))
    onnx.save(model, path)


def fastest_det(options: argparse.Namespace) -> None:
    data = options.data.resolve() / "data"
    model = {"path": data / "models/FastestDet.onnx", "input": {"color": "bgr", "scale": "1/255"}}
    step, decoders = {"score": 0.6, "iou": 0.45, "agnostic": True}, ["fastest_det", "fastest_det_all"]
    results = measure(model, step, decoders, data / "video/asl_book.mkv", options)
    print_head("FastestDet", ["Function", "Model, µs", "Decoder, µs", "Share", "Under 5%"])
    for name, result in zip(decoders, results, strict=True):
        network, decoder = statistics.median(result.model), statistics.median(result.decoder)
        share = decoder / network
        print_row([f"`{name}`", figure(network), figure(decoder), f"{share:.1%}", verdict(share < 0.05)])


def yolov8(options: argparse.Namespace) -> None:
    decoders = ["yolov8", "yolo", "yolo_all"]
    with scratch_folder() as folder:
        write_yolo_stand_in(folder / "yolo.onnx")
        model = {"path": folder / "yolo.onnx", "input": {"preset": "ultralytics", "fit": "stretch"}}
        results = measure(model, {"score": 0.25, "iou": 0.7}, decoders, DEMO_CLIP, options)
    title = f"YOLOv8, with {OBJECTS * CANDIDATES_EACH} of {YOLO_CELLS} candidates over the threshold"
    print_head(title, ["Decoder", "µs", "Over the built-in", "At most twice"])
    built_in, *functions = (statistics.median(result.decoder) for result in results)
    print_row(["built in", figure(built_in), "", ""])
    for name, time in zip(decoders[1:], functions, strict=True):
        print_row([f"`{name}`", figure(time), f"{time / built_in:.2f}", verdict(time <= 2 * built_in)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder with data/; without it, FastestDet is left out")
    parser.add_argument("--frames", type=int, default=100)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--skerry", type=Path, default=PROGRAMS / "skerry", help="the program")
    options = parser.parse_args()
    if options.frames <= WARM_UP_FRAMES or options.runs < 1:
        parser.error(f"--frames is over {WARM_UP_FRAMES}, and --runs at least 1")
    if options.data:
        fastest_det(options)
    yolov8(options)


if __name__ == "__main__":
    main()
