"""The recipe super_resolution on ESPCN, against ONNX Runtime with the steps of PyTorch's tutorial, written here."""

import compare
import numpy as np
import onnxruntime
from compare import Difference
from harness import Bench, Row
from PIL import Image

ENVIRONMENT = "onnxruntime"
PACKAGES = ["onnxruntime"]


def check(bench: Bench) -> list[Difference]:
    path = bench.data("models/super_resolution.onnx")
    session = onnxruntime.InferenceSession(path)
    pictures, theirs = [], []
    for photo in bench.photos():
        pictures.append(bench.folder / f"small-{photo.name}")
        Image.open(photo).resize((224, 224)).save(pictures[-1])
        luma, *chroma = Image.open(pictures[-1]).convert("YCbCr").split()
        [sharp] = session.run(None, {"input": np.asarray(luma, dtype=np.float32)[None, None] / 255})
        large = Image.fromarray((sharp[0, 0] * 255).clip(0, 255).astype(np.uint8))
        planes = [large, *(plane.resize(large.size, Image.Resampling.BICUBIC) for plane in chroma)]
        theirs.append(np.asarray(Image.merge("YCbCr", planes).convert("RGB"), dtype=float))
    ours = bench.recipe_pictures("super_resolution", {"luma_upscaler": {"path": path}}, pictures)
    # Their steps round down three times, and Skerry's to the nearest.
    means = [float(np.abs(mine[..., ::-1] - other).mean()) for mine, other in zip(ours, theirs, strict=True)]
    return [Difference("pixels, in the mean", compare.largest(means), 2.5, " levels")]


ROWS = [Row("ESPCN", "trained", "ONNX Runtime with PyTorch's steps", check, publishers_own=False, decoded=False)]
