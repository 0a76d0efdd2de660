"""The arithmetic round the pipelines' two models, in OpenCV and NumPy. python_peer.py runs the models."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from peer import Array, Face

Outputs = dict[str, Array]
# The second model's picture of a face, and what makes the face of that model's outputs.
Crop = tuple[Array, Callable[[Outputs], Face]]
# The detector's picture of a frame, and what makes the crops of the detector's outputs.
Search = tuple[Array, Callable[[Outputs], Iterator[Crop]]]


@dataclass(frozen=True)
class ModelInput:
    """What a model wants of a BGR picture of bytes."""

    layout: str = "NCHW"
    rgb: bool = False
    mean: float = 0
    std: float = 1


@dataclass(frozen=True)
class Cascade:
    search: Callable[[Array], Search]
    detector: ModelInput
    second: ModelInput


def crop(frame: Array, box: Array, side: int) -> Array:
    left, top, right, bottom = np.maximum(np.round(box), 0).astype(int)
    return cv2.resize(frame[top:bottom, left:right], (side, side))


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


def search_face_mesh(frame: Array) -> Search:
    square, scale, corner = letterbox(frame, 128, centred=True)

    def mesh(turn: Array, centre: Array, fitted: Outputs) -> Face:
        return {"points": (fitted["conv2d_21"].reshape(-1, 3)[:, :2] - 96) @ turn.T + centre}

    def crops(found: Outputs) -> Iterator[Crop]:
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
            yield face, partial(mesh, turn, centre)

    return square, crops


def search_face_landmarks(frame: Array) -> Search:
    def marks(box: Array, fitted: Outputs) -> Face:
        return {"points": box[:2] + fitted["95"].reshape(-1, 2) * (box[2:] - box[:2])}

    def crops(found: Outputs) -> Iterator[Crop]:
        rows = found["detection_out"].reshape(-1, 7)
        for row in rows[(np.cumsum(rows[:, 0] < 0) == 0) & (rows[:, 2] > 0.3)]:
            box = np.clip(row[3:], 0, 1) * np.tile(frame.shape[1::-1], 2)
            yield crop(frame, box, 48), partial(marks, box)

    return cv2.resize(frame, (672, 384)), crops


def search_head_pose(frame: Array) -> Search:
    square, scale, _ = letterbox(frame, 640, centred=False)

    def pose(points: Array, fitted: Outputs) -> Face:
        return {"points": points, "angles": fitted["output"][0]}

    def crops(found: Outputs) -> Iterator[Crop]:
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
            yield crop(frame, np.hstack([corner, corner + size]), 64), partial(pose, points[index])

    return square, crops


CASCADES = {
    "face_mesh": Cascade(search_face_mesh, ModelInput("NHWC", True, 127.5, 127.5), ModelInput("NHWC", True, 0, 255)),
    "face_landmarks": Cascade(search_face_landmarks, ModelInput(), ModelInput()),
    "head_pose": Cascade(search_head_pose, ModelInput(), ModelInput(mean=127.5, std=128)),
}
