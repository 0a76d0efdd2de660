"""What a family's module works with, and the process that runs its rows in the family's own environment."""

import importlib
import json
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from compare import Difference
from numpy.typing import NDArray
from PIL import Image, ImageOps

DEMO = Path(__file__).resolve().parents[2] / ".deps/demo"


class UnavailableError(Exception):
    """A row's weights or pictures are not to be had here. The row is reported as not run."""


def is_one_of(frames: Sequence[int]) -> str:
    """An expression of FFmpeg's. It is a balanced tree, since FFmpeg refuses a long chain of terms."""
    half = len(frames) // 2
    return f"({is_one_of(frames[:half])}+{is_one_of(frames[half:])})" if half else f"eq(n,{frames[0]})"


@dataclass
class Bench:
    """The files of one row, and Skerry. `folder` is the family's own, and outlives the run: keep exports there."""

    folder: Path
    data_folder: Path | None
    skerry: Path
    frames_run: set[tuple[str, int]] = field(default_factory=set)

    def data(self, path: str) -> Path:
        """A file under the data folder's data/, such as "models/FastestDet.onnx"."""
        if self.data_folder is None or not (self.data_folder / "data" / path).exists():
            raise UnavailableError(f"needs `--data` with {path}")
        return self.data_folder / "data" / path

    def picture(self, name: str) -> Path:
        """A picture of data/images as an upright RGB PNG, so that both sides start from the same pixels."""
        source = self.data(f"images/{name}")
        path = self.folder / f"{source.stem}.png"
        if not path.exists():
            ImageOps.exif_transpose(Image.open(source)).convert("RGB").save(path, compress_level=1)
        return path

    def frames(self, video: str | Path, numbers: Iterable[int]) -> list[Path]:
        """Frames of a video as PNG files, in the video's order. A name is that of a file in data/video."""
        source = video if isinstance(video, Path) else self.data(f"video/{video}")
        wanted = sorted(set(numbers))
        paths = [self.folder / f"{source.stem}-{number}.png" for number in wanted]
        if not all(path.exists() for path in paths):
            chosen = is_one_of(wanted)
            command = ["ffmpeg", "-nostdin", "-v", "error", "-y", "-i", str(source), "-vf", f"select='{chosen}'"]
            command += ["-fps_mode", "passthrough", "-frames:v", str(len(wanted)), "-pix_fmt", "rgb24", "frame-%d.png"]
            subprocess.run(command, cwd=self.folder, check=True)
            for index, path in enumerate(paths, start=1):
                (self.folder / f"frame-{index}.png").rename(path)
        return paths

    def photos(self) -> list[Path]:
        """Pictures of people, animals and things. Without a data folder, frames of the demo's clip."""
        if self.data_folder is None:
            return self.frames(DEMO / "carphone_pristine.mp4", [0, 40, 80])
        names = ["astronaut.png", "camera.png", "chelsea.png", "coffee.png", "rocket.jpg"]
        stills = [self.picture(name) for name in names]
        return [*stills, *self.frames("asl_book.mkv", [50]), *self.frames("car-detection.mp4", [80])]

    def run(self, pipeline: str | Mapping[str, Any], inputs: Sequence[Path], *options: str) -> list[dict[str, Any]]:
        """The `outputs` of each frame of `skerry run`, in the order of `inputs`.

        `pipeline` is a file's text, or a mapping. That may hold paths, and leave out `skerry` and `inputs: [frame]`.
        """
        if not isinstance(pipeline, str):
            pipeline = json.dumps({"skerry": 1, "inputs": ["frame"], **pipeline}, default=str, ensure_ascii=False)
        file = self.folder / "pipeline.yaml"
        file.write_text(pipeline)
        command = [str(part) for part in (self.skerry, "run", file, *inputs, "--results", "-", *options)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(done.stderr.strip() or f"skerry ended with status {done.returncode}")
        lines = [json.loads(line) for line in done.stdout.splitlines()]
        if len(inputs) > 1:
            lines.sort(key=lambda line: inputs.index(Path(line["source"])))
        self.frames_run |= {(line["source"], line["frame"]) for line in lines}
        return [line["outputs"] for line in lines]

    def step(self, model: Mapping[str, Any], step: Mapping[str, Any], inputs: Sequence[Path]) -> list[Any]:
        """The result on each frame of one step with one model, such as {"op": "classify"}."""
        steps = {"answer": {"model": "net", "in": "frame", **step}}
        pipeline = {"models": {"net": model}, "steps": steps, "outputs": ["answer"]}
        return [outputs["answer"] for outputs in self.run(pipeline, inputs)]

    def recipe_pictures(
        self, recipe: str, models: Mapping[str, Any], inputs: Sequence[Path], **step: Any
    ) -> list[NDArray[Any]]:
        """The pixels that a recipe's function gives for each picture. `step` has parameters, or another `op`."""
        steps = {"answer": {"op": recipe, "in": "frame", **step}}
        saved, pictures = self.folder / "answer.npy", []
        for picture in inputs:
            pipeline = {"import": [recipe], "models": models, "steps": steps, "outputs": ["answer"]}
            self.run(pipeline, [picture], "--save", f"answer={saved}")
            pictures.append(np.load(saved))
        return pictures


@dataclass(frozen=True)
class Row:
    """One comparison. Rows of one model share its name up to the first comma, as in "PP-OCRv4, tilted"."""

    model: str
    weights: Literal["trained", "untrained", "made-up tensors"]
    code: str
    check: Callable[[Bench], list[Difference]]
    # False if the other side is not the publisher's own package: a third party's, or steps written from a description.
    publishers_own: bool = True
    # False if what is compared is not boxes, points, masks, text or classes, but a vector or a picture.
    decoded: bool = True


def report(row: Row, bench: Bench) -> dict[str, Any]:
    compared = ""
    try:
        differences = row.check(bench)
        compared = ", ".join(difference.what for difference in differences)
        worst = ", ".join(map(str, differences))
        verdict = "yes" if differences and all(difference.within_bound for difference in differences) else "**no**"
    except UnavailableError as error:
        worst, verdict = str(error), "not run"
    except Exception as error:
        traceback.print_exc()
        worst, verdict = " ".join(f"{type(error).__name__}: {error}".replace("|", "/").split())[:200], "**no**"
    code = row.code if row.publishers_own else f"{row.code} (not the publisher's code)"
    cells = [row.model, row.weights, code, str(len(bench.frames_run) or ""), compared, worst]
    counts = row.weights == "trained" and row.publishers_own and row.decoded
    return {"cells": cells, "verdict": verdict, "counts": counts}


def main() -> None:
    job = json.loads(sys.argv[1])
    rows: list[Row] = importlib.import_module(f"families.{job['family']}").ROWS
    with Path(job["report"]).open("w") as file:
        for row in rows:
            if job["only"].lower() in row.model.lower():
                bench = Bench(Path.cwd(), job["data"] and Path(job["data"]), Path(job["skerry"]))
                print(json.dumps(report(row, bench)), file=file, flush=True)
