"""MediaPipe's face detectors, against its own `FaceDetection`. Its package holds the models.

MediaPipe shrinks a picture by reading the first pixel of each block, and Skerry, like OpenCV's `resize`, its centre.
Neither filters, so the models see different pixels, and their points move by up to an eighth of a face. Here Skerry's
detector gets a region that is shifted to read MediaPipe's pixels. That shift stays in the differences.
"""

from functools import partial
from pathlib import Path
from typing import Any

import compare
import mediapipe
import numpy as np
from compare import Difference, Region
from harness import Bench, Row
from PIL import Image, ImageOps

ENVIRONMENT = "mp"
PACKAGES = ["mediapipe==0.10.21"]

MODELS = Path(mediapipe.__file__).parent / "modules/face_detection"


def region_of(detection: Any, size: tuple[int, int]) -> Region:
    box = detection.location_data.relative_bounding_box
    corners = np.array([[box.xmin, box.ymin], [box.xmin + box.width, box.ymin + box.height]])
    points = np.array([[point.x, point.y] for point in detection.location_data.relative_keypoints])
    return {"box": (corners.clip(0, 1) * size).ravel(), "points": points * size, "score": detection.score[0]}


def check(name: str, side: int, selection: int, score: float, bench: Bench) -> list[Difference]:
    sources = [*bench.photos(), *bench.frames("asl_book.mkv", [10, 90]), *bench.frames("two_faces_320x192.264", [4])]
    model = {"path": MODELS / name, "input": {"color": "rgb", "mean": 127.5, "std": 127.5}}
    step = {"op": "detect", "decoder": "blazeface", "score": score, "merge": "weighted"}
    ours, theirs = [], []
    with mediapipe.solutions.face_detection.FaceDetection(score, selection) as detector:
        for source in sources:
            length = max(Image.open(source).size)
            image, picture = ImageOps.pad(Image.open(source), (length, length)), bench.folder / f"square-{source.name}"
            image.save(picture, compress_level=1)
            theirs.append([region_of(one, image.size) for one in detector.process(np.asarray(image)).detections or []])
            shift = (length / side - 1) / 2
            ours += bench.step(
                model, {**step, "regions": [[-shift, -shift, length - shift, length - shift]]}, [picture]
            )
    return compare.regions(ours, theirs, distance=4, score=0.05, relative=True)


CODE = f"mediapipe {mediapipe.__version__}"
CHECKS = {
    "short range": partial(check, "face_detection_short_range.tflite", 128, 0, 0.5),
    "full range": partial(check, "face_detection_full_range_sparse.tflite", 192, 1, 0.6),
}
ROWS = [Row(f"BlazeFace {name}, sampled where MediaPipe samples", "trained", CODE, run) for name, run in CHECKS.items()]
