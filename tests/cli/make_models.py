"""Writes made-up models with known answers, into the folder given."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx

SIDE = 320
# The bounds of the pure red, the pure green and the pure blue pixels: each value is n x 1 x 3. A colour that is
# there scores 0.9, and any other 0.05.
BOUNDS = """
    half = Constant<value_float = 0.5>()
    channel_axis = Constant<value_ints = [1]>()
    all = ReduceSum(images, channel_axis)
    twice = Add(images, images)
    purity = Sub(twice, all)
    pure = Greater(purity, half)
    mask = Cast<to = 1>(pure)
    columns_3 = ReduceMax<axes = [2], keepdims = 0>(mask)
    rows_3 = ReduceMax<axes = [3], keepdims = 0>(mask)
    columns = Unsqueeze(columns_3, channel_axis)
    rows = Unsqueeze(rows_3, channel_axis)
    present = ReduceMax<axes = [3], keepdims = 0>(rows)
    gained = Mul(present, gain)
    score = Add(gained, floor)
""" + "".join(
    f"""
    {v}_up = Mul({marks}, rising)
    {v}_down = Mul({marks}, falling)
    {v}2 = ReduceMax<axes = [3], keepdims = 0>({v}_up)
    {v}_rest = ReduceMax<axes = [3], keepdims = 0>({v}_down)
    {v}1 = Sub(side, {v}_rest)
    {v}_size = Sub({v}2, {v}1)
    {v}_sum = Add({v}1, {v}2)
    {v} = Mul({v}_sum, half)"""
    for v, marks in (("x", "columns"), ("y", "rows"))
)
BOUNDS_WEIGHTS = {
    "rising": np.arange(1, SIDE + 1),
    "falling": np.arange(SIDE, 0, -1),
    "side": SIDE,
    "gain": 0.85,
    "floor": 0.05,
}


def write(path: Path, text: str, weights: dict[str, object], metadata: dict[str, object] | None = None) -> None:
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 13]> model {text}')
    for name, numbers in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.array(numbers, np.float32), name))
    onnx.helper.set_model_props(model, {key: str(value) for key, value in (metadata or {}).items()})
    onnx.save(model, path)


def colour_finder(path: Path, names: list[str]) -> None:
    """As Ultralytics exports a detector with a free batch and size. The classes are red, green and blue."""
    text = f"""(float[n,3,h,w] images) => (float[n,7,3] output0) {{ {BOUNDS}
        classes = Mul(score, eye)
        output0 = Concat<axis = 1>(x, y, x_size, y_size, classes) }}"""
    metadata = {"task": "detect", "names": dict(enumerate(names)), "imgsz": [SIDE, SIDE]}
    write(path, text, {**BOUNDS_WEIGHTS, "eye": np.eye(3)}, metadata)


def corner_finder(path: Path) -> None:
    """As Ultralytics exports a pose model. It finds what is blue, and its points are the corners."""
    text = f"""(float[1,3,{SIDE},{SIDE}] images) => (float[1,13,3] output0) {{ {BOUNDS}
        blue_score = Mul(score, blue)
        output0 = Concat<axis = 1>(x, y, x_size, y_size, blue_score, x1, y1, x2, y1, x2, y2, x1, y2) }}"""
    metadata = {"task": "pose", "names": {0: "plate"}, "imgsz": [SIDE, SIDE], "kpt_shape": [4, 2]}
    write(path, text, {**BOUNDS_WEIGHTS, "blue": [0, 0, 1]}, metadata)


def stripe_reader(path: Path) -> None:
    """A text network of eight steps, whose class k is a green level of 25 k."""
    text = """(float[1,3,48,320] strip) => (float[1,8,5] steps) {
        shape = Constant<value_ints = [1, 8, 1]>()
        pooled = AveragePool<kernel_shape = [48, 40], strides = [48, 40]>(strip)
        green = Conv(pooled, pick_green)
        column = Reshape(green, shape)
        gap = Sub(column, levels)
        distance = Abs(gap)
        logits = Mul(distance, sharpness)
        steps = Softmax<axis = 2>(logits) }"""
    levels = np.arange(5) * 25 * 2 / 255 - 1
    write(path, text, {"pick_green": np.reshape([0, 1, 0], (1, 3, 1, 1)), "levels": levels, "sharpness": -100})


def fixed_face(path: Path) -> None:
    """Its five points are ArcFace's template, turned a quarter clockwise about 0, 0 and moved by 200, 50."""
    template = [[38.29, 51.70], [73.53, 51.50], [56.03, 71.74], [41.55, 92.37], [70.73, 92.20]]
    row = [100, 60, 190, 150, 0.9, 0] + [number for x, y in template for number in (200 - y, 50 + x)]
    text = """(float[1,3,640,640] images) => (float[1,1,16] output0) {
        mean = ReduceMean<keepdims = 0>(images)
        nothing = Mul(mean, zero)
        output0 = Add(row, nothing) }"""
    metadata = {"task": "pose", "names": {0: "face"}, "kpt_shape": [5, 2], "end2end": True}
    write(path, text, {"row": [[row]], "zero": 0}, metadata)


def quarter_means(path: Path, side: int) -> None:
    """Each channel's mean in each quarter of the picture."""
    half = [side // 2] * 2
    text = f"""(float[1,3,{side},{side}] image) => (float[1,12] means) {{
        pooled = AveragePool<kernel_shape = {half}, strides = {half}>(image)
        means = Flatten(pooled) }}"""
    write(path, text, {})


def sized_by_32(path: Path) -> None:
    """Its size is free, but like most such networks it takes only multiples of 32."""
    text = """(float[1,3,h,w] image) => (float[1,3] means) {
        shape = Constant<value_ints = [1, 3, -1, 32]>()
        rows = Reshape(image, shape)
        means = ReduceMean<axes = [2, 3], keepdims = 0>(rows) }"""
    write(path, text, {})


def fixed_outputs(path: Path, outputs: dict[str, np.ndarray], side: int = 64) -> None:
    """Gives these numbers for any picture."""
    ports = ", ".join(f"float{list(numbers.shape)} {name}" for name, numbers in outputs.items())
    sums = " ".join(f"{name} = Add({name}_value, nothing)" for name in outputs)
    text = f"""(float[1,3,{side},{side}] images) => ({ports}) {{
        mean = ReduceMean<keepdims = 0>(images)
        nothing = Mul(mean, zero)
        {sums} }}"""
    write(path, text, {"zero": 0} | {f"{name}_value": numbers for name, numbers in outputs.items()})


def lookalikes(folder: Path) -> None:
    """Models whose shapes fit several guesses. The detectors find one box, of 16, 20, 48, 44 with the score 0.9."""

    def rows(shape: tuple[int, ...], first: list[float], rest: float = 0) -> np.ndarray:
        numbers = np.full(shape, rest, np.float32)
        numbers.reshape(-1)[: len(first)] = first
        return numbers

    fractions = [0.5, 0.5, 0.5, 0.375]
    softmax = rows((1, 20, 3), [-20, np.log(9), 0], -5)
    softmax[0, 1:, 2] = 5
    yolov6 = rows((1, 84, 8), [32, 32, 32, 24, 1, 0.9])
    yolov6[..., 4] = 1
    models = {
        "yolov6": {"out": yolov6},
        "yolov7": {"out": rows((1, 2, 7), [0, 16, 20, 48, 44, 2, 0.9])},
        "ssd": {"out": rows((2, 7), [0, 1, 0.9, 0.25, 0.3125, 0.75, 0.6875])},
        "boxes": {"out": rows((1, 300, 6), [16, 20, 48, 44, 0.9, 1])},
        "rtdetr": {"out": rows((1, 300, 6), [*fractions, 0.9, 1])},
        "detr": {"logits": softmax, "pred_boxes": rows((1, 20, 4), fractions, 0.1)},
        "detr_sigmoid": {"logits": rows((1, 20, 3), [np.log(9)], -5), "pred_boxes": rows((1, 20, 4), fractions, 0.1)},
        "yolox": {"out": rows((1, 84, 8), [4, 4, np.log(4), np.log(3), 0.9, 1])},
        "transposed_yolov8": {"out": rows((1, 84, 8), [32, 32, 32, 24, 0.1, 0.9])},
        "class_scores": {"out": rows((1, 32, 32, 21), [9], -3)},
        "class_numbers": {"out": rows((1, 64, 64), [15])},
        "heat_maps": {"out": rows((1, 17, 16, 16), [0.9])},
        "mask": {"out": rows((1, 64, 64), [0.9], 0.5)},
        "movenet": {"out": rows((1, 1, 17, 3), [0.1, 0.2, 0.9], 0.5)},
        "points": {"out": rows((1, 21, 3), [], 0.5)},
        "scrfd": {
            f"{head}_{stride}": rows((2 * (640 // stride) ** 2, length), first if stride == 32 else [])
            for head, length, first in (("score", 1, [0.9]), ("box", 4, [-1.0, -1, 3, 3]), ("points", 10, []))
            for stride in (8, 16, 32)
        },
        "logits": {"out": rows((1, 1000), [9], -1)},
    }
    for name, outputs in models.items():
        fixed_outputs(folder / f"like_{name}.onnx", outputs)
    palms = {"boxes": rows((1, 2016, 18), []), "scores": rows((1, 2016, 1), [], -9)}
    fixed_outputs(folder / "like_palm.onnx", palms, side=192)
    write(folder / "like_picture.onnx", "(float[1,3,64,64] x) => (float[1,3,64,64] y) { y = Sqrt(x) }", {})
    text = """(float[n,3,h,w] x) => (float[n,w,5] softmax) {
        columns = ReduceMean<axes = [1], keepdims = 0>(x)
        steps = Transpose<perm = [0, 2, 1]>(columns)
        softmax = MatMul(steps, letters) }"""
    write(folder / "like_text.onnx", text, {"letters": np.ones((48, 5))})


def hub_detr(folder: Path) -> None:
    """As the hub has an RT-DETR. Its one logit above zero is the input's mean, times its width in 64ths."""
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    text = """(float[n,3,h,w] pixel_values) => (float[1,1,2] logits, float[1,1,4] pred_boxes) {
        rows = ReduceMean<axes = [0, 1, 2], keepdims = 0>(pixel_values)
        sum = ReduceSum<keepdims = 0>(rows)
        scaled = Mul(sum, gains)
        logits = Add(scaled, offsets)
        nothing = Mul(sum, zero)
        pred_boxes = Add(box, nothing) }"""
    weights = {"gains": [[[0, 1 / 64]]], "offsets": [-9, 0], "zero": 0, "box": [[[0.5, 0.5, 0.5, 0.375]]]}
    write(folder / "onnx/model.onnx", text, weights)
    config = {"model_type": "rt_detr", "id2label": {"0": "cat", "1": "child's kite"}}
    processor = {"do_normalize": True, "image_mean": [0.5] * 3, "image_std": 0.25, "size": {"height": 64, "width": 32}}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    colour_finder(folder / "people.onnx", ["person", "child's kite", "dog"])
    colour_finder(folder / "vehicles.onnx", ["truck", "car", "dog"])
    corner_finder(folder / "corners.onnx")
    stripe_reader(folder / "stripes.onnx")
    fixed_face(folder / "face.onnx")
    sized_by_32(folder / "sized_by_32.onnx")
    lookalikes(folder)
    hub_detr(folder / "hub_detr")
    for side in (112, 224):
        quarter_means(folder / f"quarters_{side}.onnx", side)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
