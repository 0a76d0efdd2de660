"""Models of one custom op each. NAME.in has their inputs and NAME.out what plain loops make of those, as floats."""

import itertools
import struct
from pathlib import Path
from typing import Any

import numpy as np
from flatbuffers import flexbuffers
from tflite_writer import Writer

Array = np.ndarray[Any, Any]
SAME, VALID = 1, 2
random = np.random.default_rng(1)


def write(
    path: Path,
    op: str,
    inputs: list[Array],
    outputs: list[Array],
    options: bytes | dict[str, Any] = b"",
    constants: tuple[Array, ...] = (),
    version: int = 1,
) -> None:
    model = Writer()
    ins = [model.tensor(f"in{i}", value.shape) for i, value in enumerate(inputs)]
    outs = [model.tensor(f"out{i}", value.shape) for i, value in enumerate(outputs)]
    packed = options if isinstance(options, bytes) else bytes(flexbuffers.Dumps(options))
    model.op(op, ins + [model.constant(value.astype("float32")) for value in constants], outs, packed, version)
    path.with_suffix(".tflite").write_bytes(model.finish(ins, outs))
    for suffix, values in ((".in", inputs), (".out", outputs)):
        path.with_suffix(suffix).write_bytes(b"".join(value.astype("float32").tobytes() for value in values))


def transposed_convolution(path: Path, padding: int, side: int) -> None:
    """With strides of 2 down and 3 across."""
    x, weights, bias = random.normal(size=(1, 4, 5, 3)), random.normal(size=(2, side, side, 3)), random.normal(size=2)
    full = np.zeros((1, 6 + side, 12 + side, 2))
    for row, column in itertools.product(range(4), range(5)):
        full[0, 2 * row :, 3 * column :][:side, :side] += (weights @ x[0, row, column]).transpose(1, 2, 0)
    y = full[:, (side - 2) // 2 :, (side - 3) // 2 :][:, :8, :15] if padding == SAME else full
    write(path, "Convolution2DTransposeBias", [x], [y + bias], struct.pack("3i", padding, 3, 2), (weights, bias))


def pools(folder: Path) -> None:
    """Windows are 2 high and 3 wide, the last ones reach over the edges, and values repeat."""
    x = random.integers(-3, 0, (1, 5, 7, 2)).astype(float)
    padded = np.pad(x, ((0, 0), (0, 1), (1, 1), (0, 0)), constant_values=-np.inf)
    best, index, spread = np.zeros((1, 3, 3, 2)), np.zeros((1, 3, 3, 2)), np.zeros((1, 6, 9, 2))
    for row, column, channel in itertools.product(range(3), range(3), range(2)):
        window = padded[0, 2 * row : 2 * row + 2, 3 * column : 3 * column + 3, channel]
        down, across = divmod(int(window.argmax()), 3)
        best[0, row, column, channel] = spread[0, 2 * row + down, 3 * column + across, channel] = window.max()
        index[0, row, column, channel] = window.argmax() + 0.1
    options = struct.pack("10i", SAME, 3, 2, 3, 2, 0, 0, 0, 0, 0)
    write(folder / "max_pool", "MaxPoolingWithArgmax2D", [x], [best, index], options)
    write(folder / "max_unpool", "MaxUnpooling2D", [best, index], [spread], options)


def attention(folder: Path) -> None:
    points, subset = random.uniform(0, 10, (1, 9, 3)), [1, 2, 5, 7, 8]
    line = points[0, 6] - points[0, 3]
    angle = np.arctan2(line[1], line[0]) - 0.5
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    level = points[0, subset, :2] @ turn
    matrix = np.eye(4)
    matrix[:2, :2] = turn * np.ptp(level, axis=0) * [1.5 / 6, 1.25 / 4]
    matrix[:2, 3] = turn @ (level.min(0) + level.max(0)) / 2 - matrix[:2, :2] @ [3, 2]
    size = {"output_width": 6, "output_height": 4}
    options: dict[str, Any] = {"left_rotation_idx": 3, "right_rotation_idx": 6, "target_rotation_radians": 0.5}
    options |= {"subset_idxs": subset, "scale_x": 1.5, "scale_y": 1.25, **size}
    write(folder / "to_matrix", "Landmarks2TransformMatrix", [points], [matrix[None]], options, version=2)
    beyond = options | {"subset_idxs": [1, 9]}
    write(folder / "index_beyond", "Landmarks2TransformMatrix", [points], [matrix[None]], beyond, version=2)
    write(folder / "first_version", "Landmarks2TransformMatrix", [points], [matrix[None]], options)

    moved = points.copy()
    moved[..., :2] = points[..., :2] @ matrix[:2, :2].T + matrix[:2, 3]
    write(folder / "transform_landmarks", "TransformLandmarks", [points, matrix[None]], [moved], version=2)

    features, crop = random.normal(size=(1, 9, 11, 2)), np.zeros((1, 4, 6, 2))
    for row, column in itertools.product(range(4), range(6)):
        x, y = (matrix @ [column + 0.5, row + 0.5, 0, 1])[:2] - 0.5
        if 0 <= x <= 10 and 0 <= y <= 8:
            weights = np.outer(np.maximum(1 - abs(np.arange(9) - y), 0), np.maximum(1 - abs(np.arange(11) - x), 0))
            crop[0, row, column] = np.tensordot(weights, features[0], 2)
    assert crop.any() and not crop.all()
    write(folder / "transform_tensor", "TransformTensorBilinear", [features, matrix[None]], [crop], size, version=2)


def suppressed(boxes: Array, scores: Array, threshold: float, most: int) -> list[int]:
    def iou(a: Array, b: Array) -> float:
        shared = np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0).prod()
        return float(shared / ((a[2:] - a[:2]).prod() + (b[2:] - b[:2]).prod() - shared))

    kept: list[int] = []
    for i in np.argsort(-scores, kind="stable"):
        if scores[i] >= threshold and all(iou(boxes[i], boxes[k]) <= 0.3 for k in kept):
            kept.append(int(i))
    return kept[:most]


def postprocess(path: Path, threshold: float, regular: bool = False, places: int = 1) -> None:
    """The scores are sixteenths, so many are equal to each other or to the threshold."""
    anchors = np.hstack([random.uniform(0.2, 0.8, (40, 2)), random.uniform(0.2, 0.4, (40, 2))])
    offsets, with_background = random.normal(size=(1, 40, 4)), random.integers(0, 16, (1, 40, 4)) / 16
    scores = with_background[0, :, 1:]
    centres = offsets[0, :, :2] / [10, 9] * anchors[:, 2:] + anchors[:, :2]
    halves = np.exp(offsets[0, :, 2:] / [5, 4]) * anchors[:, 2:] / 2
    boxes = np.hstack([centres - halves, centres + halves])
    if regular:
        pairs = [(i, k) for k in range(3) for i in suppressed(boxes, scores[:, k], threshold, 5)]
        pairs = sorted(pairs, key=lambda pair: -scores[pair])[:12]
    else:
        kept = suppressed(boxes, scores.max(1), threshold, 12)
        pairs = [(i, int(k)) for i in kept for k in np.argsort(-scores[i], kind="stable")[:places]]
    rows = np.zeros((1, 12 * places, 6))
    for row, (i, k) in enumerate(pairs):
        rows[0, row] = *boxes[i], k, scores[i, k]
    options: dict[str, Any] = {"max_detections": 12, "max_classes_per_detection": places, "num_classes": 3}
    options |= {"use_regular_nms": regular, "detections_per_class": 5, "nms_score_threshold": threshold}
    options |= {"nms_iou_threshold": 0.3, "y_scale": 10.0, "x_scale": 9.0, "h_scale": 5.0, "w_scale": 4.0}
    outputs = [rows[..., :4], rows[..., 4], rows[..., 5], np.array([len(pairs) // places])]
    write(path, "TFLite_Detection_PostProcess", [offsets, with_background], outputs, options, (anchors,))


def write_all(folder: Path) -> None:
    transposed_convolution(folder / "deconvolution_same", SAME, 5)
    transposed_convolution(folder / "deconvolution_valid", VALID, 3)
    pools(folder)
    attention(folder)
    postprocess(folder / "fast_nms", 0.25)
    postprocess(folder / "fast_nms_few", 15 / 16)
    postprocess(folder / "fast_nms_none", 1.0)
    postprocess(folder / "fast_nms_two_classes", 15 / 16, places=2)
    postprocess(folder / "regular_nms", 0.25, regular=True)
    postprocess(folder / "regular_nms_few", 15 / 16, regular=True)
    row = np.zeros((1, 4))
    write(folder / "unknown_custom", "MyOwnOp", [row], [row])
    write(folder / "unknown_builtin", "BUCKETIZE", [row], [row])
    write(folder / "short_options", "MaxPoolingWithArgmax2D", [row], [row], b"abc")
    write(folder / "damaged_options", "TransformTensorBilinear", [row, row], [row], b"\xff" * 9, version=2)
