"""The three pipelines as hand-written glue: one loop of OpenCV and OpenVINO calls, with both libraries' own threads.

usage: python_loop.py PIPELINE PRECISION DETECTOR SECOND_MODEL VIDEO FRAMES RESULTS
"""

import json
import math
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import cv2
import numpy as np
import openvino as ov

Array = Any
Face = dict[str, Array]


def crop(frame: Array, box: Array, side: int) -> Array:
    left, top, right, bottom = np.maximum(np.round(box), 0).astype(int)
    return cv2.resize(frame[top:bottom, left:right], (side, side))


def planar(picture: Array) -> Array:
    return picture.transpose(2, 0, 1)[None].astype(np.float32)


def letterbox(frame: Array, side: int, centred: bool) -> tuple[Array, float, Array]:
    """Gives the square, its scale and the picture's corner in it."""
    scale = side / max(frame.shape[:2])
    small = cv2.resize(frame, None, fx=scale, fy=scale)
    height, width = small.shape[:2]
    left, top = ((side - width) // 2, (side - height) // 2) if centred else (0, 0)
    square = cv2.copyMakeBorder(small, top, side - height - top, left, side - width - left, cv2.BORDER_CONSTANT)
    return square, scale, np.array([left, top])


def cells(count: int) -> Array:
    return np.stack(np.meshgrid(np.arange(count), np.arange(count)), -1).reshape(-1, 2)


BLAZE_ANCHORS = np.concatenate([np.repeat((cells(n) + 0.5) * 128 / n, each, 0) for n, each in ((16, 2), (8, 6))])
YUNET_CELLS = {stride: cells(640 // stride) for stride in (8, 16, 32)}


def blended(rows: Array, scores: Array) -> Iterator[Array]:
    """Averages rows that overlap. A row is pairs of numbers: the centre, the size, and points."""
    while len(rows):
        best = rows[scores.argmax()]
        low = np.maximum(rows[:, 0] - rows[:, 1] / 2, best[0] - best[1] / 2)
        high = np.minimum(rows[:, 0] + rows[:, 1] / 2, best[0] + best[1] / 2)
        shared = np.maximum(high - low, 0).prod(1)
        near = shared > 0.3 * (rows[:, 1].prod(1) + best[1].prod() - shared)
        near[scores.argmax()] = True
        yield np.average(rows[near], 0, scores[near])
        rows, scores = rows[~near], scores[~near]


def face_mesh(finder: Any, mesher: Any, frame: Array) -> Iterator[Face]:
    square, scale, corner = letterbox(frame, 128, centred=True)
    found = finder(square[None, :, :, ::-1].astype(np.float32) / 127.5 - 1)
    logits = found["classificators"].ravel()
    sure = logits > 0
    rows = found["regressors"].reshape(-1, 8, 2)[sure]
    rows[:, [0, 2, 3]] += (BLAZE_ANCHORS[sure] - corner)[:, None]
    for centre, size, left_eye, right_eye, *_ in blended(rows / scale, 1 / (1 + np.exp(-logits[sure]))):
        angle = math.atan2(*(right_eye - left_eye)[::-1])
        cos, sin = math.cos(angle), math.sin(angle)
        turn = np.array([[cos, -sin], [sin, cos]]) * size.max() * 1.5 / 192
        back = np.column_stack([turn, centre - turn @ [95.5, 95.5] - 0.5])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        face = cv2.warpAffine(frame, back, (192, 192), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        points = mesher(face[None, :, :, ::-1].astype(np.float32) / 255)["conv2d_21"].reshape(-1, 3)[:, :2]
        yield {"points": (points - 96) @ turn.T + centre}


def face_landmarks(finder: Any, marker: Any, frame: Array) -> Iterator[Face]:
    rows = finder(planar(cv2.resize(frame, (672, 384))))[0].reshape(-1, 7)
    for row in rows[(np.cumsum(rows[:, 0] < 0) == 0) & (rows[:, 2] > 0.3)]:
        box = np.clip(row[3:], 0, 1) * np.tile(frame.shape[1::-1], 2)
        yield {"points": box[:2] + marker(planar(crop(frame, box, 48)))[0].reshape(-1, 2) * (box[2:] - box[:2])}


def head_pose(finder: Any, poser: Any, frame: Array) -> Iterator[Face]:
    square, scale, _ = letterbox(frame, 640, centred=False)
    found = finder(planar(square))
    boxes, scores, points = [], [], []
    for stride, grid in YUNET_CELLS.items():
        score = (found[f"cls_{stride}"] * found[f"obj_{stride}"]).ravel()
        sure = score > 0.6
        raw = found[f"bbox_{stride}"][0, sure]
        size = np.exp(raw[:, 2:])
        boxes += list(np.hstack([grid[sure] + raw[:, :2] - size / 2, size]) * stride / scale)
        points += list((found[f"kps_{stride}"][0, sure].reshape(-1, 5, 2) + grid[sure, None]) * stride / scale)
        scores += list(score[sure])
    for index in cv2.dnn.NMSBoxes(boxes, scores, 0.6, 0.45):
        corner, size = boxes[index].reshape(2, 2)
        face = crop(frame, np.hstack([corner, corner + size]), 64)
        yield {"points": points[index], "angles": poser((planar(face) - 127.5) / 128)[0][0]}


PIPELINES: dict[str, Callable[[Any, Any, Array], Iterator[Face]]] = {
    work.__name__: work for work in (face_mesh, face_landmarks, head_pose)
}


def main(pipeline: str, precision: str, detector: str, second: str, video: str, frames: str, results: str) -> None:
    config = {"INFERENCE_PRECISION_HINT": "f32"} if precision == "f32" else {}
    first_model, second_model = (ov.Core().compile_model(path, "CPU", config) for path in (detector, second))
    for model in (first_model, second_model):
        model(np.zeros(model.input().shape, np.float32))
    reader = cv2.VideoCapture(video)
    start = time.perf_counter()
    found = [list(PIPELINES[pipeline](first_model, second_model, reader.read()[1])) for _ in range(int(frames))]
    seconds = time.perf_counter() - start

    with open(results, "w") as file:
        for faces in found:
            print(json.dumps(faces, default=np.ndarray.tolist), file=file)
    print(json.dumps({"frames": len(found), "seconds": seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
