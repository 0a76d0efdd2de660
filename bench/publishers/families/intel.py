"""Detectors of Intel's Open Model Zoo, against Intel's Model API."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

import compare
import cv2
import openvino
from compare import Difference
from harness import Bench, Row
from model_api.adapters import OpenvinoAdapter
from model_api.models import Model

ENVIRONMENT = "intel"
PACKAGES = ["openvino-model-api==0.4.7"]


def faces(bench: Bench) -> list[Path]:
    return [*bench.photos(), bench.picture("solvay_1927.jpg"), *bench.frames("two_faces_320x192.264", [4])]


def people(bench: Bench) -> list[Path]:
    return bench.frames("one-by-one-person-detection.mp4", range(75, 1394, 125))


def cars(bench: Bench) -> list[Path]:
    return bench.frames("car-detection.mp4", range(15, 377, 30))


def check(name: str, choose_pictures: Callable[[Bench], list[Path]], bench: Bench) -> list[Difference]:
    path, pictures = bench.data(f"models/{name}.xml"), choose_pictures(bench)
    # Left to itself, OpenVINO computes in bf16 on some processors.
    adapter = OpenvinoAdapter(
        openvino.Core(), str(path), device="CPU", plugin_config={"INFERENCE_PRECISION_HINT": "f32"}
    )
    detector = Model.create_model(adapter, "ssd", {"confidence_threshold": 0.5})
    theirs = []
    for picture in pictures:
        found = detector(cv2.imread(str(picture)))
        rows = zip(found.bboxes, found.scores, found.labels, strict=True)
        theirs.append([{"box": box, "score": score, "class": number} for box, score, number in rows])
    model = {"path": path, "input": {"color": "bgr"}}
    ours = bench.step(model, {"op": "detect", "decoder": "ssd", "score": 0.5}, pictures)
    # They round boxes to whole pixels.
    return compare.regions(ours, theirs, distance=2, score=0.02)


MODELS = {
    "face-detection-adas-0001": faces,
    "person-detection-0202": people,
    "person-detection-retail-0013": people,
    "vehicle-detection-0200": cars,
}
CODE = f"openvino-model-api {version('openvino-model-api')}"
ROWS = [Row(name, "trained", CODE, partial(check, name, pictures)) for name, pictures in MODELS.items()]
