"""FastestDet with a decoder written as a function. Its publisher has no package, so their steps are written here."""

from pathlib import Path

import compare
import cv2
import numpy as np
import onnxruntime
from compare import Difference, Region
from harness import Bench, Row

ENVIRONMENT = "onnxruntime"
PACKAGES = ["onnxruntime", "opencv-python"]

FUNCTIONS = Path(__file__).resolve().parents[2] / "decoders/functions.yaml"
SIDE, CELLS, SCORE, IOU = 352, 22, 0.65, 0.45


def detect(session: onnxruntime.InferenceSession, picture: Path) -> list[Region]:
    image = cv2.imread(str(picture))
    pixels = cv2.dnn.blobFromImage(cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA), 1 / 255)
    planes = session.run(None, {"input.1": pixels})[0].reshape(85, -1)
    scores = planes[0] ** 0.6 * planes[5:].max(0) ** 0.4
    centres = (np.indices((CELLS, CELLS))[::-1].reshape(2, -1) + np.tanh(planes[1:3])).T / CELLS
    sizes = 1 / (1 + np.exp(-planes[3:5].T))
    kept = cv2.dnn.NMSBoxes(np.hstack([centres - sizes / 2, sizes]), scores, SCORE, IOU)
    boxes = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1) * np.tile(image.shape[1::-1], 2)
    return [{"box": boxes[i], "score": scores[i], "class": planes[5:, i].argmax()} for i in kept]


def check(bench: Bench) -> list[Difference]:
    path, pictures = bench.data("models/FastestDet.onnx"), bench.photos()
    session = onnxruntime.InferenceSession(path)
    step = {"op": "detect", "decoder": "fastest_det", "score": SCORE, "iou": IOU, "agnostic": True}
    pipeline = {
        "import": [FUNCTIONS],
        "models": {"net": {"path": path, "input": {"color": "bgr", "scale": "1/255", "interpolation": "area"}}},
        "steps": {"things": {"model": "net", "in": "frame", **step}},
        "outputs": ["things"],
    }
    ours = [outputs["things"] for outputs in bench.run(pipeline, pictures)]
    return compare.regions(ours, [detect(session, picture) for picture in pictures], 2, score=0.02, relative=True)


ROWS = [Row("FastestDet", "trained", "ONNX Runtime with its example's steps", check, publishers_own=False)]
