"""timm's classifiers from the hub, exported to ONNX, against timm's own transform and network."""

from functools import partial

import compare
import timm
import torch
from compare import Difference
from harness import Bench, Row
from PIL import Image

ENVIRONMENT = "torch"
PACKAGES = ["timm", "onnx"]


def check(name: str, bench: Bench) -> list[Difference]:
    net, path, pictures = timm.create_model(name, pretrained=True).eval(), bench.folder / f"{name}.onnx", bench.photos()
    if not path.exists():
        torch.onnx.export(net, (torch.zeros(1, 3, 224, 224),), path, dynamo=False)
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(net))
    with torch.no_grad():
        theirs = [net(prepare(Image.open(picture))[None]).softmax(1).numpy() for picture in pictures]
    model = {"path": path, "input": {"preset": "imagenet", "keep": 0.95, "interpolation": "cubic_antialias"}}
    return compare.classes(bench.step(model, {"op": "classify", "softmax": True}, pictures), theirs, score=0.01)


ROWS = [
    Row(f"timm/{name}", "trained", f"timm {timm.__version__}", partial(check, name))
    for name in ("resnet18.a1_in1k", "resnet50.a1_in1k")
]
