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


def differing(name: str, selection: int, bench: Bench, pictures: list[Path]) -> float:
    with mediapipe.solutions.selfie_segmentation.SelfieSegmentation(selection) as segmenter:
        theirs = [segmenter.process(np.asarray(Image.open(path))).segmentation_mask > 0.5 for path in pictures]
    ours = bench.recipe_pictures("selfie_segmentation", {"selfie_segmenter": {"path": MODELS / name}}, pictures)
    return compare.masks([mask > 0.5 for mask in ours], theirs, percent=0)[0].worst


def check(name: str, selection: int, bench: Bench) -> list[Difference]:
    photos = bench.photos()
    sized = [bench.folder / f"sized-{photo.name}" for photo in photos]
    for photo, path in zip(photos, sized, strict=True):
        Image.open(photo).resize((256, 144 if selection else 256)).save(path)
    gap, unit = partial(differing, name, selection, bench), "% of pixels"
    # MediaPipe's resizer lines up the first pixels' centres, not their corners. The first bound at full size was 1%.
    return [
        Difference("masks of pictures at the model's size", gap(sized), 0.1, unit),
        Difference("at full size (MediaPipe's resizer shifts the picture by part of a pixel)", gap(photos), 3, unit),
    ]


CODE = f"mediapipe {mediapipe.__version__}"
ROWS = [
    Row("Selfie segmentation", "trained", CODE, partial(check, "selfie_segmentation.tflite", 0)),
    Row("Selfie segmentation landscape", "trained", CODE, partial(check, "selfie_segmentation_landscape.tflite", 1)),
]
