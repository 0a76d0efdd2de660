"""The recipes of the DETRs that score by a sigmoid, against the processors of `transformers`.

A small random network stands in for each model. Its outputs follow the picture, so the preprocessing is compared too.
"""

from functools import partial
from types import SimpleNamespace
from typing import Any

import compare
import numpy as np
import torch
import transformers
from compare import Difference
from harness import Bench, Row
from PIL import Image

ENVIRONMENT = "torch"
PACKAGES = ["transformers", "torchvision", "onnx"]

CODE = f"transformers {transformers.__version__}"


class StandIn(torch.nn.Module):  # type: ignore[misc]
    """A query for each of 16x16 patches. Its boxes lie inside the picture."""

    def __init__(self, side: int, classes: int) -> None:
        super().__init__()
        torch.manual_seed(1)
        self.pool = torch.nn.AvgPool2d(side // 32)
        self.heads = torch.nn.Conv2d(3, 4 + classes, 2, stride=2)

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        queries = self.heads(self.pool(pixels)).flatten(2).transpose(1, 2)
        centres, sizes = 0.25 + 0.5 * (4 * queries[..., :2]).sigmoid(), 0.1 + 0.4 * queries[..., 2:4].sigmoid()
        return (queries[..., 4:] - 1).contiguous(), torch.cat([centres, sizes], dim=2)


def check(recipe: str, processor: Any, side: int, names: list[str], bench: Bench) -> list[Difference]:
    net, path = StandIn(side, 80).eval(), bench.folder / f"{recipe}.onnx"
    torch.onnx.export(net, (torch.zeros(1, 3, side, side),), path, dynamo=False, output_names=names)
    ours, theirs = [], []
    for picture in bench.photos():
        image = Image.open(picture)
        pixels = processor(image, size={"height": side, "width": side}, return_tensors="pt")["pixel_values"]
        with torch.no_grad():
            logits, boxes = net(pixels)
        outputs = SimpleNamespace(logits=logits, pred_boxes=boxes)
        [found] = processor.post_process_object_detection(outputs, 0, [image.size[::-1]])
        # The threshold goes in the widest gap among the best scores, where rounding moves no box across it.
        scores = found["scores"].numpy()
        count = 3 + int(np.argmax(-np.diff(scores[2:60])))
        rows = zip(found["labels"].tolist(), scores.tolist(), found["boxes"].numpy(), strict=True)
        theirs.append([{"class": k, "score": score, "box": box} for k, score, box in rows][:count])
        step = {"op": recipe, "in": "frame", "score": float(scores[count - 1 : count + 1].mean())}
        pipeline = {"import": [recipe], "models": {f"{recipe}_model": {"path": path}}, "steps": {"found": step}}
        ours.append(bench.run({**pipeline, "outputs": ["found"]}, [picture])[0]["found"])
    return compare.regions(ours, theirs, distance=0.5, score=0.002)


HUB_NAMES = ["logits", "pred_boxes"]
# The hub's D-FINE has RT-DETR's processor.
RT_DETR = transformers.RTDetrImageProcessor()
RF_DETR = transformers.RfDetrImageProcessor()
ROWS = [
    Row("RT-DETR", "made-up tensors", CODE, partial(check, "rt_detr", RT_DETR, 640, HUB_NAMES)),
    Row("D-FINE", "made-up tensors", CODE, partial(check, "d_fine", RT_DETR, 640, HUB_NAMES)),
    Row(
        "RF-DETR",
        "made-up tensors",
        CODE,
        partial(check, "rf_detr", RF_DETR, 384, ["labels", "dets"]),
        publishers_own=False,
    ),
]
