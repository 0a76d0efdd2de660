"""Compares Skerry's answers with those of the models' publishers, on the same weights and pictures.

Run it in an environment of your own that has torch, torchvision, timm, transformers, ultralytics, onnx, onnxruntime,
onnxslim and pycocotools. None of them is a dependency of Skerry. `ultralytics` builds untrained models here, offline.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

ROOT = Path(__file__).resolve().parent.parent
SIDE = 320
# A family's model, and what its export is told.
ULTRALYTICS: dict[str, tuple[str, dict[str, Any]]] = {
    "detect": ("yolo11n", {}),
    "detect-wide": ("yolov8n", {"imgsz": [192, SIDE]}),
    "detect-dynamic": ("yolo11n", {"dynamic": True}),
    "detect-nms": ("yolo11n", {"nms": True}),
    "detect-end2end": ("yolo26n", {"nms": False}),
    "pose": ("yolo11n-pose", {}),
    "pose-end2end": ("yolo26n-pose", {"nms": False}),
    "segment": ("yolo11n-seg", {}),
    "segment-end2end": ("yolo26n-seg", {"nms": False}),
    "obb": ("yolo11n-obb", {}),
    "obb-end2end": ("yolo26n-obb", {"nms": False}),
    "classify": ("yolo11n-cls", {"imgsz": [224, 224]}),
}
IMAGENET = {"color": "rgb", "scale": "1/255", "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}

Found = dict[str, Any]


def skerry(model: dict[str, Any], step: dict[str, Any], pictures: list[Path]) -> list[Any]:
    file = Path(model["path"]).with_suffix(".yaml")
    steps = {"answer": {"model": "net", "in": "frame", **step}}
    pipeline = {"skerry": 1, "inputs": ["frame"], "models": {"net": model}, "steps": steps, "outputs": ["answer"]}
    file.write_text(json.dumps(pipeline))
    command = [str(part) for part in (ROOT / "build/bin/skerry", "run", file, *pictures, "--results", "-")]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stderr)
    answers = {line["source"]: line["outputs"]["answer"] for line in map(json.loads, done.stdout.splitlines())}
    return [answers[str(picture)] for picture in pictures]


def gap(a: Any, b: Any) -> float:
    return float(np.abs(np.asarray(a) - np.asarray(b)).max())


def outline_gap(ours: Found, theirs: Found) -> float:
    if "corners" not in theirs:
        return gap(ours["box"], theirs["box"])
    return max(min(gap(corner, other) for other in ours["corners"]) for corner in theirs["corners"])


def mask_of(found: Found) -> NDArray[np.bool_]:
    from pycocotools import mask

    return np.asarray(mask.decode(mask.frPyObjects(found["mask"], *found["mask"]["size"])), dtype=bool)


def report_regions(ours: list[list[Found]], theirs: list[list[Found]], pictures: list[Path]) -> str:
    """Two regions are the same if they have one class, and no corner is more than two pixels off."""
    gaps: dict[str, list[float]] = {"corners": [], "scores": [], "points": [], "point scores": []}
    common = united = 0
    for mine, others, picture in zip(ours, theirs, pictures, strict=True):
        size = Image.open(picture).size
        for other in others:
            alike = [found for found in mine if (found["class"], found["label"]) == (other["class"], other["label"])]
            near = [found for found in alike if outline_gap(found, other) <= 2]
            if not near:
                continue
            twin = min(near, key=lambda found: abs(found["score"] - other["score"]))
            gaps["corners"].append(outline_gap(twin, other))
            gaps["scores"].append(gap(twin["score"], other["score"]))
            if "points" in other:
                # Skerry leaves points where they are, and they clip them to the picture.
                gaps["points"].append(gap(np.clip(twin["points"], 0, size), other["points"]))
                gaps["point scores"].append(gap(twin["point_scores"], other["point_scores"]))
            if "mask" in other:
                common += int((mask_of(twin) & other["mask"]).sum())
                united += int((mask_of(twin) | other["mask"]).sum())
    counts = f"{len(gaps['corners'])} of their {sum(map(len, theirs))} among our {sum(map(len, ours))}"
    largest = ", ".join(f"{name} {max(values):.2g}" for name, values in gaps.items() if values)
    return f"{counts}; largest differences: {largest}" + (f"; masks overlap by {common / united:.4f}" if united else "")


def report_classes(ours: list[list[Found]], theirs: list[Any]) -> str:
    pairs = list(zip(ours, theirs, strict=True))
    same = sum([entry["class"] for entry in mine] == list(np.argsort(-scores)[:5]) for mine, scores in pairs)
    largest = max(gap(entry["score"], scores[entry["class"]]) for mine, scores in pairs for entry in mine)
    return f"the same five classes in order on {same} of {len(pairs)} pictures; scores differ by {largest:.2g} at most"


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
    import torch
    from ultralytics import YOLO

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


def regions_of(result: Any) -> list[Found]:
    boxes = result.boxes if result.obb is None else result.obb
    regions = []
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


def ultralytics(case: str, folder: Path, pictures: list[Path]) -> str:
    from ultralytics import YOLO, settings

    settings.update(sync=False)
    path, (name, options) = folder / f"{case}.onnx", ULTRALYTICS[case]
    options = {"imgsz": [SIDE, SIDE], **options}
    size = (options["imgsz"][1], options["imgsz"][0])
    pictures = [blocky(picture, folder, size) for picture in pictures]
    if not path.exists():
        Path(lively(name, pictures, size).export(format="onnx", **options)).rename(path)
    yolo = YOLO(path)
    predict = partial(yolo.predict, imgsz=options["imgsz"], rect=False, retina_masks=True, verbose=False)
    if case == "classify":
        scores = [predict(picture)[0].probs.data.numpy() for picture in pictures]
        return report_classes(skerry({"path": str(path)}, {"op": "classify"}, pictures), scores)
    theirs = [regions_of(predict(picture, conf=0.5)[0]) for picture in pictures]
    return report_regions(skerry({"path": str(path)}, {"op": "detect", "score": 0.5}, pictures), theirs, pictures)


def resnet(folder: Path, pictures: list[Path]) -> str:
    import timm
    import torch

    net, path = timm.create_model("resnet18.a1_in1k", pretrained=True).eval(), folder / "resnet18.onnx"
    if not path.exists():
        torch.onnx.export(net, (torch.zeros(1, 3, 224, 224),), path, dynamo=False)
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(net))
    with torch.no_grad():
        scores = [net(prepare(Image.open(each).convert("RGB"))[None]).softmax(1)[0].numpy() for each in pictures]
    model = {"path": str(path), "input": {"preset": "imagenet", "keep": 0.95, "interpolation": "cubic_antialias"}}
    return report_classes(skerry(model, {"op": "classify", "softmax": True}, pictures), scores)


def detr(folder: Path, pictures: list[Path]) -> str:
    import torch
    from transformers import AutoImageProcessor, DetrForObjectDetection

    name, path = "facebook/detr-resnet-50", folder / "detr.onnx"
    net, processor = DetrForObjectDetection.from_pretrained(name).eval(), AutoImageProcessor.from_pretrained(name)
    if not path.exists():
        names = {"input_names": ["pixels"], "output_names": ["logits", "pred_boxes"]}
        free = {"pixels": {2: "height", 3: "width"}}
        torch.onnx.export(net, (torch.zeros(1, 3, SIDE, SIDE),), path, dynamic_axes=free, dynamo=False, **names)
    labels = [net.config.id2label[number] for number in range(net.config.num_labels)]
    ours, theirs = [], []
    for picture in pictures:
        image = Image.open(picture).convert("RGB")
        pixels = processor(image, return_tensors="pt")["pixel_values"]
        with torch.no_grad():
            [found] = processor.post_process_object_detection(net(pixels), 0.5, [image.size[::-1]])
        boxes = np.clip(found["boxes"].numpy(), 0, image.size * 2)
        rows = zip(found["labels"].tolist(), found["scores"].tolist(), boxes, strict=True)
        theirs.append([{"class": k, "label": labels[k], "score": score, "box": box} for k, score, box in rows])
        # Their processor chooses a size for each picture.
        prepare = {**IMAGENET, "interpolation": "linear_antialias", "size": [pixels.shape[3], pixels.shape[2]]}
        model = {"path": str(path), "input": prepare, "labels": labels}
        ours += skerry(model, {"op": "detect", "decoder": "detr", "score": 0.5}, [picture])
    return report_regions(ours, theirs, pictures)


def main() -> None:
    cases: dict[str, Callable[[Path, list[Path]], str]] = {name: partial(ultralytics, name) for name in ULTRALYTICS}
    cases |= {"resnet18": resnet, "detr": detr}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pictures", nargs="+", type=Path, help="two or more")
    parser.add_argument("--only", nargs="+", choices=cases, default=list(cases))
    parser.add_argument("--folder", type=Path, default=ROOT / ".deps/publishers", help="keeps the exported models")
    options = parser.parse_args()
    folder, pictures = options.folder.resolve(), [picture.resolve() for picture in options.pictures]
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false", YOLO_CONFIG_DIR=str(folder))
    for name in options.only:
        print(f"{name:16} {cases[name](folder, pictures)}", flush=True)


if __name__ == "__main__":
    main()
