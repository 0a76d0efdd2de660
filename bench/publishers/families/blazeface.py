"""MediaPipe's face detectors, against its own `FaceDetection`. Its package holds the models."""

from functools import partial
from pathlib import Path
from typing import Any

import compare
import mediapipe
import numpy as np
from compare import Difference, Region
from harness import Bench, Row
from PIL import Image

ENVIRONMENT = "mp"
PACKAGES = ["mediapipe==0.10.21"]

MODELS = Path(mediapipe.__file__).parent / "modules/face_detection"


def region_of(detection: Any, size: tuple[int, int]) -> Region:
    box = detection.location_data.relative_bounding_box
    corners = np.array([[box.xmin, box.ymin], [box.xmin + box.width, box.ymin + box.height]])
    points = np.array([[point.x, point.y] for point in detection.location_data.relative_keypoints])
    return {"box": (corners.clip(0, 1) * size).ravel(), "points": points * size, "score": detection.score[0]}


def check(name: str, selection: int, score: float, bench: Bench) -> list[Difference]:
    pictures = [*bench.photos(), *bench.frames("asl_book.mkv", [10, 90]), *bench.frames("two_faces_320x192.264", [4])]
    theirs = []
    with mediapipe.solutions.face_detection.FaceDetection(score, selection) as detector:
        for image in map(Image.open, pictures):
            theirs.append([region_of(one, image.size) for one in detector.process(np.asarray(image)).detections or []])
    preprocessing = {"color": "rgb", "fit": "letterbox", "warp": True, "mean": 127.5, "std": 127.5}
    step = {"op": "detect", "decoder": "blazeface", "score": score, "merge": "weighted"}
    ours = bench.step({"path": MODELS / name, "input": preprocessing}, step, pictures)
    return compare.regions(ours, theirs, distance=4, score=0.05, relative=True)


CODE = f"mediapipe {mediapipe.__version__}"
CHECKS = {
    "short range": partial(check, "face_detection_short_range.tflite", 0, 0.5),
    "full range": partial(check, "face_detection_full_range_sparse.tflite", 1, 0.6),
}
ROWS = [Row(f"BlazeFace {name}, `warp: true`", "trained", CODE, run) for name, run in CHECKS.items()]
