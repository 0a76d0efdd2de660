"""The recipe selfie_segmentation, against MediaPipe's own `SelfieSegmentation`. Its package holds the models."""

from functools import partial
from pathlib import Path

import compare
import mediapipe
import numpy as np
from compare import Difference
from harness import Bench, Row
from PIL import Image

ENVIRONMENT = "mp"
PACKAGES = ["mediapipe==0.10.21"]

MODELS = Path(mediapipe.__file__).parent / "modules/selfie_segmentation"


def check(name: str, selection: int, bench: Bench) -> list[Difference]:
    pictures = bench.photos()
    with mediapipe.solutions.selfie_segmentation.SelfieSegmentation(selection) as segmenter:
        theirs = [segmenter.process(np.asarray(Image.open(path))).segmentation_mask > 0.5 for path in pictures]
    ours = bench.recipe_pictures("selfie_segmentation", {"selfie_segmenter": {"path": MODELS / name}}, pictures)
    # MediaPipe's resizer lines up the first pixels' centres, not their corners, and so shifts its mask a little. On a
    # picture of the model's own size, the masks are within 1e-4.
    return compare.masks([mask > 0.5 for mask in ours], theirs, percent=3)


CODE = f"mediapipe {mediapipe.__version__}"
ROWS = [
    Row("Selfie segmentation", "trained", CODE, partial(check, "selfie_segmentation.tflite", 0)),
    Row("Selfie segmentation landscape", "trained", CODE, partial(check, "selfie_segmentation_landscape.tflite", 1)),
]
