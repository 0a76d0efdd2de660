"""The recipes segmentation and super_resolution on small untrained networks, against `transformers`' processors."""

from pathlib import Path
from typing import Any

import compare
import torch
import transformers
from compare import Difference
from harness import Bench, Row
from PIL import Image

ENVIRONMENT = "torch"
PACKAGES = ["transformers", "torchvision", "onnx"]

IMAGENET = {"scale": "1/255", "mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}


def exported(net: Any, width: int, height: int, path: Path) -> Path:
    torch.onnx.export(net, (torch.zeros(1, 3, height, width),), path, dynamo=False)
    return path


def segformer(bench: Bench) -> list[Difference]:
    torch.manual_seed(0)
    config = transformers.SegformerConfig(num_labels=150, depths=[1, 1, 1, 1], decoder_hidden_size=64)
    net = transformers.SegformerForSemanticSegmentation(config).eval()
    # An untrained network's classes flip with one level of resampling, so the pictures come at the model's size.
    processor = transformers.SegformerImageProcessor(do_resize=False)
    pictures, theirs = [], []
    for photo in bench.photos()[:4]:
        image = Image.open(photo).resize((512, 384))
        pictures.append(bench.folder / f"sized-{photo.name}")
        image.save(pictures[-1], compress_level=1)
        with torch.no_grad():
            scores = net(**processor(image, return_tensors="pt"))
        theirs += processor.post_process_semantic_segmentation(scores, [image.size[::-1]])
    model = {"path": exported(net, 512, 384, bench.folder / "segformer.onnx"), "input": IMAGENET}
    return compare.masks(bench.recipe_pictures("segmentation", {"segmenter": model}, pictures), theirs, percent=1)


def swin2sr(bench: Bench) -> list[Difference]:
    torch.manual_seed(0)
    config = transformers.Swin2SRConfig(embed_dim=12, depths=[2], num_heads=[2], initializer_range=0.1)
    net, picture = transformers.Swin2SRForImageSuperResolution(config).eval(), bench.folder / "small.png"
    Image.open(bench.photos()[0]).resize((64, 64)).save(picture)
    with torch.no_grad():
        pixels = transformers.Swin2SRImageProcessor(do_pad=False)(Image.open(picture), return_tensors="pt")
        theirs = (net(**pixels).reconstruction[0].clamp(0, 1) * 255).round().permute(1, 2, 0).numpy()
    models = {"rgb_upscaler": {"path": exported(net, 64, 64, bench.folder / "swin2sr.onnx")}}
    [ours] = bench.recipe_pictures("super_resolution", models, [picture], op="super_resolution_rgb", scale=2)
    return compare.numbers("pixels", [ours[..., ::-1]], [theirs], bound=1, unit=" levels")


CODE = f"transformers {transformers.__version__}"
ROWS = [Row("SegFormer", "untrained", CODE, segformer), Row("Swin2SR", "untrained", CODE, swin2sr, decoded=False)]
