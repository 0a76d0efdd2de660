"""Models of the hub, exported to ONNX, against the processors and networks of `transformers`, which their cards use.

Two rows resize and then crop, since `center_crop` rounds an odd margin as torchvision does, a pixel from their crop.
"""

from pathlib import Path
from typing import Any

import compare
import numpy as np
import torch
import transformers
from compare import Difference
from harness import Bench, Row
from PIL import Image
from transformers import AutoImageProcessor, AutoModel, AutoModelForImageClassification, DetrForObjectDetection

ENVIRONMENT = "torch"
PACKAGES = ["transformers", "timm", "onnx"]

CODE = f"transformers {transformers.__version__}"
CLASSIFY = {"op": "classify", "softmax": True}


def exported(net: Any, name: str, bench: Bench, outputs: list[str], **options: Any) -> Path:
    path = bench.folder / f"{Path(name).name}.onnx"
    if not path.exists():
        names = {"input_names": ["pixels"], "output_names": outputs}
        torch.onnx.export(net, (torch.zeros(1, 3, 224, 224),), path, dynamo=False, **names, **options)
    return path


def outputs_of(net: Any, name: str, pictures: list[Path]) -> list[Any]:
    processor = AutoImageProcessor.from_pretrained(name)
    with torch.no_grad():
        return [net(**processor(Image.open(picture), return_tensors="pt")) for picture in pictures]


def run_cropped(path: Path, step: dict[str, Any], output: str, pictures: list[Path], bench: Bench) -> list[Any]:
    """With the short side scaled to 256, and a centre crop of 224 whose odd margins are rounded down."""
    answers = []
    for picture in pictures:
        size = Image.open(picture).size
        scaled = [256 * side // min(size) for side in size]
        left, top = ((side - 224) // 2 for side in scaled)
        steps = {
            "small": {"op": "resize", "in": "frame", "size": scaled, "interpolation": "cubic_antialias"},
            "middle": {"op": "crop", "in": "small", "x": left, "y": top, "size": 224},
            "answer": {"model": "net", "in": "middle", **step},
        }
        models = {"net": {"path": path, "input": {"preset": "imagenet", "fit": "stretch"}}}
        answers.append(bench.run({"models": models, "steps": steps, "outputs": [output]}, [picture])[0][output])
    return answers


def resnet(bench: Bench) -> list[Difference]:
    name, pictures = "microsoft/resnet-50", bench.photos()
    net = AutoModelForImageClassification.from_pretrained(name).eval()
    theirs = [outputs.logits.softmax(1).numpy() for outputs in outputs_of(net, name, pictures)]
    ours = run_cropped(exported(net, name, bench, ["logits"]), CLASSIFY, "answer", pictures, bench)
    return compare.classes(ours, theirs, score=0.01)


def vit(bench: Bench) -> list[Difference]:
    name, pictures = "google/vit-base-patch16-224", bench.photos()
    net = AutoModelForImageClassification.from_pretrained(name).eval()
    theirs = [outputs.logits.softmax(1).numpy() for outputs in outputs_of(net, name, pictures)]
    preprocessing = {"color": "rgb", "interpolation": "linear_antialias", "mean": 127.5, "std": 127.5}
    model = {"path": exported(net, name, bench, ["logits"]), "input": preprocessing}
    return compare.classes(bench.step(model, CLASSIFY, pictures), theirs, score=0.01)


def dino(bench: Bench) -> list[Difference]:
    name, pictures = "facebook/dinov2-small", bench.photos()
    net = AutoModel.from_pretrained(name).eval()
    theirs = [outputs.pooler_output.numpy() for outputs in outputs_of(net, name, pictures)]
    path = exported(net, name, bench, ["tokens", "vector"])
    return compare.vectors(run_cropped(path, {"op": "infer"}, "answer.vector", pictures, bench), theirs, bound=0.001)


def detr(bench: Bench) -> list[Difference]:
    name = "facebook/detr-resnet-50"
    net, processor = DetrForObjectDetection.from_pretrained(name).eval(), AutoImageProcessor.from_pretrained(name)
    path = exported(net, name, bench, ["logits", "pred_boxes"], dynamic_axes={"pixels": {2: "height", 3: "width"}})
    labels = [net.config.id2label[number] for number in range(net.config.num_labels)]
    ours, theirs = [], []
    for picture in bench.photos()[:4]:
        image = Image.open(picture)
        pixels = processor(image, return_tensors="pt")["pixel_values"]
        with torch.no_grad():
            [found] = processor.post_process_object_detection(net(pixels), 0.5, [image.size[::-1]])
        boxes = np.clip(found["boxes"].numpy(), 0, image.size * 2)
        rows = zip(found["labels"].tolist(), found["scores"].tolist(), boxes, strict=True)
        theirs.append([{"class": k, "label": labels[k], "score": score, "box": box} for k, score, box in rows])
        # Their processor chooses a size for each picture.
        preprocessing = {"preset": "imagenet", "fit": "stretch", "size": [pixels.shape[3], pixels.shape[2]]}
        model = {"path": path, "input": preprocessing, "labels": labels}
        ours += bench.step(model, {"op": "detect", "decoder": "detr", "score": 0.5}, [picture])
    return compare.regions(ours, theirs, distance=2, score=0.02, relative=True)


ROWS = [
    Row("microsoft/resnet-50, with `resize` and `crop`", "trained", CODE, resnet),
    Row("facebook/dinov2-small, with `resize` and `crop`", "trained", CODE, dino, decoded=False),
    Row("google/vit-base-patch16-224", "trained", CODE, vit),
    Row("facebook/detr-resnet-50", "trained", CODE, detr),
]
