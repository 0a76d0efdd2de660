"""Models of the hub, exported to ONNX, against the processors and networks of `transformers`, which their cards use."""

from functools import partial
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
IMAGENET_CUBIC = {"preset": "imagenet", "interpolation": "cubic_antialias"}
VIT = {"color": "rgb", "interpolation": "linear_antialias", "mean": 127.5, "std": 127.5}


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


def classifier(name: str, preprocessing: dict[str, Any], bench: Bench) -> list[Difference]:
    net, pictures = AutoModelForImageClassification.from_pretrained(name).eval(), bench.photos()
    theirs = [outputs.logits.softmax(1).numpy() for outputs in outputs_of(net, name, pictures)]
    model = {"path": exported(net, name, bench, ["logits"]), "input": preprocessing}
    return compare.classes(bench.step(model, {"op": "classify", "softmax": True}, pictures), theirs, score=0.01)


def embedder(name: str, bench: Bench) -> list[Difference]:
    net, pictures = AutoModel.from_pretrained(name).eval(), bench.photos()
    theirs = [outputs.pooler_output.numpy() for outputs in outputs_of(net, name, pictures)]
    model = {"path": exported(net, name, bench, ["tokens", "vector"]), "input": IMAGENET_CUBIC}
    steps = {"raw": {"op": "infer", "model": "net", "in": "frame"}}
    ours = bench.run({"models": {"net": model}, "steps": steps, "outputs": ["raw.vector"]}, pictures)
    return compare.vectors([outputs["raw.vector"] for outputs in ours], theirs, bound=0.001)


def detr(name: str, bench: Bench) -> list[Difference]:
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
    Row("microsoft/resnet-50", "trained", CODE, partial(classifier, "microsoft/resnet-50", IMAGENET_CUBIC)),
    Row("google/vit-base-patch16-224", "trained", CODE, partial(classifier, "google/vit-base-patch16-224", VIT)),
    Row("facebook/dinov2-small", "trained", CODE, partial(embedder, "facebook/dinov2-small"), decoded=False),
    Row("facebook/detr-resnet-50", "trained", CODE, partial(detr, "facebook/detr-resnet-50")),
]
