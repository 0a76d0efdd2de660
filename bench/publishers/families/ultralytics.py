"""Ultralytics' ONNX exports of each task, against its own `predict`. All but one are built here, untrained."""

import re
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import compare
import numpy as np
import torch
from compare import Difference, Region
from harness import Bench, Row, UnavailableError
from PIL import Image, ImageOps
from ultralytics import YOLO, __version__, settings

ENVIRONMENT = "torch"
PACKAGES = ["ultralytics", "onnx", "onnxruntime", "onnxslim", "nudenet==3.4.2"]

SIDE = 320
# A row's model, and what its export is told.
EXPORTS: dict[str, tuple[str, dict[str, Any]]] = {
    "YOLO11n": ("yolo11n", {}),
    "YOLO11n, dynamic": ("yolo11n", {"dynamic": True}),
    "YOLO11n, with NMS": ("yolo11n", {"nms": True}),
    "YOLOv8n, 320x192": ("yolov8n", {"imgsz": [192, SIDE]}),
    "YOLO11n-pose": ("yolo11n-pose", {}),
    "YOLO11n-seg": ("yolo11n-seg", {}),
    "YOLO11n-obb": ("yolo11n-obb", {}),
    "YOLO11n-cls, `backend: opencv`": ("yolo11n-cls", {"imgsz": [224, 224]}),
    "YOLO26n": ("yolo26n", {"nms": False}),
    "YOLO26n-pose": ("yolo26n-pose", {"nms": False}),
    "YOLO26n-seg": ("yolo26n-seg", {"nms": False}),
    "YOLO26n-obb": ("yolo26n-obb", {"nms": False}),
}


def blocky(picture: Path, folder: Path, size: tuple[int, int]) -> Path:
    """A copy that halves exactly into a letterbox of this size.

    An untrained network makes much of the one level by which two resizers may differ.
    """
    small = ImageOps.contain(Image.open(picture).convert("RGB"), size)
    path = folder / f"{picture.stem}-{size[0]}x{size[1]}.png"
    small.resize((2 * small.width, 2 * small.height), Image.Resampling.NEAREST).save(path)
    return path


def lively(name: str, pictures: list[Path], size: tuple[int, int]) -> Any:
    """An untrained model gives the same answer everywhere. This one is scaled, so its answers follow the picture."""

    def standardise(mean: float, layer: Any, _: Any, output: Any) -> None:
        spread = output.transpose(0, 1).flatten(1).std(1)
        layer.bias.data = mean + (layer.bias - output.transpose(0, 1).flatten(1).mean(1)) / spread
        layer.weight.data /= spread.view(-1, *[1] * (layer.weight.ndim - 1))

    torch.manual_seed(0)
    yolo, hooks = YOLO(f"{name}.yaml"), []
    for key, layer in yolo.model.named_modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
            # A small gain keeps each layer nearly linear, or the network would blow rounding errors up.
            torch.nn.init.constant_(layer.weight, 0.1)
        if isinstance(layer, torch.nn.Conv2d | torch.nn.Linear) and layer.bias is not None and "proto" not in key:
            # In a head, cv2 gives the boxes' sides, and cv3 the scores.
            mean = 4 if "cv2" in key else -4 if "cv3" in key else 0
            hooks.append(layer.register_forward_hook(partial(standardise, mean)))
    pixels = np.stack([np.asarray(ImageOps.pad(Image.open(path), size, color=(114,) * 3)) for path in pictures])
    with torch.no_grad():
        yolo.model.train()(torch.from_numpy(pixels).permute(0, 3, 1, 2) / 255)
    for hook in hooks:
        hook.remove()
    yolo.model.eval()
    return yolo


def regions_of(result: Any) -> list[Region]:
    boxes = result.boxes if result.obb is None else result.obb
    regions: list[Region] = []
    for i in range(len(boxes)):
        number = int(boxes.cls[i])
        found = {"class": number, "label": result.names[number], "score": float(boxes.conf[i]), "box": boxes.xyxy[i]}
        if result.obb is not None:
            found["corners"] = result.obb.xyxyxyxy[i]
        if result.keypoints is not None:
            found |= {"points": result.keypoints.xy[i], "point_scores": result.keypoints.conf[i]}
        if result.masks is not None:
            found["mask"] = result.masks.data[i].numpy() > 0
        # Skerry drops a box that lies wholly in the letterbox's bars, and they give it with no area.
        if (boxes.xyxy[i][2:] > boxes.xyxy[i][:2]).all():
            regions.append(found)
    return regions


def check(row: str, bench: Bench) -> list[Difference]:
    settings.update(sync=False)
    name, options = EXPORTS[row]
    path = bench.folder / (re.sub(r"\W+", "-", row) + ".onnx")
    options = {"imgsz": [SIDE, SIDE], **options}
    size = (options["imgsz"][1], options["imgsz"][0])
    pictures = [blocky(picture, bench.folder, size) for picture in bench.photos()[:4]]
    if not path.exists():
        Path(lively(name, pictures, size).export(format="onnx", **options)).rename(path)
    predict = partial(YOLO(path).predict, imgsz=options["imgsz"], rect=False, retina_masks=True, verbose=False)
    if name.endswith("-cls"):
        scores = [predict(picture)[0].probs.data.numpy() for picture in pictures]
        # A classifier's resizing is antialiased, so that not even these pictures come out the same when it is fused.
        ours = bench.step({"path": path}, {"op": "classify", "backend": "opencv"}, pictures)
        return compare.classes(ours, scores, score=0.001)
    theirs = [regions_of(predict(picture, conf=0.5)[0]) for picture in pictures]
    ours = bench.step({"path": path}, {"op": "detect", "score": 0.5}, pictures)
    # Skerry leaves points where they are, and they clip them to the picture.
    for regions, picture in zip(ours, pictures, strict=True):
        for region in regions:
            if "points" in region:
                region["points"] = np.clip(region["points"], 0, Image.open(picture).size)
    return compare.regions(ours, theirs, distance=0.1, score=0.001, mask_percent=2)


def trained(bench: Bench) -> list[Difference]:
    """NudeNet's package holds an export of a trained YOLOv8n, which runs here from its path alone."""
    settings.update(sync=False)
    package = find_spec("nudenet")
    if package is None or package.origin is None:
        raise UnavailableError("needs the package nudenet")
    path, pictures = Path(package.origin).with_name("320n.onnx"), bench.photos()
    predict = partial(YOLO(path).predict, imgsz=SIDE, rect=False, verbose=False)
    theirs = [regions_of(predict(picture)[0]) for picture in pictures]
    ours = bench.step({"path": path}, {"op": "detect", "backend": "opencv"}, pictures)
    return compare.regions(ours, theirs, distance=2, score=0.02, relative=True)


CODE = f"ultralytics {__version__}"
ROWS = [Row(row, "untrained", CODE, partial(check, row)) for row in EXPORTS]
ROWS.append(
    Row(
        "NudeNet 320n (YOLOv8n), from its path alone, `backend: opencv`", "trained", CODE, trained, publishers_own=False
    )
)
