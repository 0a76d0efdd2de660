"""Writes the models of these tests into the folder given.

Ultralytics' exports take 96x64 pictures, and give constants times the input's mean. So a white picture that is
preprocessed rightly has one box of class 1 at (24, 20, 72, 44), with points at (12, 48) and (72, 16).
"""

import io
import json
import sys
import zipfile
from pathlib import Path
from typing import Any

import custom_ops
import numpy as np
import onnx
import openvino
import yaml
from openvino import opset13 as ops
from tflite_writer import Writer

Array = np.ndarray[Any, Any]
NAMES = {0: "plain", 1: "it's a 5\" \\ né \U0001f600"}
TASKS = ("detect", "pose", "segment", "obb", "classify", "rtdetr")

ONNX = {
    "batch_of_three": """(float[3,3,8,8] image) => (float[3,3] means) {
        means = ReduceMean<axes=[2,3], keepdims=0>(image) }""",
    "batch_of_one": """(float[1,3,8,8] image) => (float[1,3] means) {
        means = ReduceMean<axes=[2,3], keepdims=0>(image) }""",
    "pairs": "(float[2,4] x) => (float[2,4] y) { y = Add(x, x) }",
    "mixed_pairs": """(float[2,4] x) => (float[2,4] y) {
        mean = ReduceMean<axes=[0]>(x)
        y = Add(x, mean) }""",
    "weighted_pairs": "(float[2,4] x, float[4] w) => (float[2,4] y) { y = Mul(x, w) }",
    "summed_pairs": "(float[2,4] x) => (float[1,4] y) { y = ReduceMean<axes=[0]>(x) }",
    # Each item's seven numbers become a row, whose first is raised by the item's index.
    "indexed_rows": """(float[2,7] x) => (float[4,7] y) {
        index = Constant<value=float[2,7]{1,0,0,0,0,0,0, 0,0,0,0,0,0,0}>()
        rows = Add(x, index)
        y = Concat<axis=0>(rows, rows) }""",
    "ended_rows": """(float[2,7] x) => (float[1,1,4,7] y) {
        index = Constant<value=float[1,1,4,7]{0,0,0,0,0,0,0, 1,0,0,0,0,0,0, -1,0,0,0,0,0,0, 0,0,0,0,0,0,0}>()
        rows = Concat<axis=0>(x, x)
        y = Add(rows, index) }""",
}


def metadata_of(task: str, end_to_end: bool) -> dict[str, Any]:
    metadata: dict[str, Any] = {"task": task, "imgsz": [64, 96], "names": NAMES, "kpt_shape": [2, 2]}
    if task == "rtdetr":
        metadata |= {"task": "detect", "head": "RTDETRDecoder"}
    return metadata | {"args": {"half": False, "nms": end_to_end, "data": None}}


def outputs_of(task: str, end_to_end: bool, fractions: bool, nhwc: bool = False) -> list[Array]:
    if task == "classify":
        return [np.array([[0.25, 0.75]])]
    if task == "rtdetr":
        return [np.array([[[0.5, 0.5, 0.5, 0.375, 0.75, 1], [0.5, 0.5, 0.1, 0.1, 0.01, 0]]])]
    unit = np.array([96, 64, 96, 64] if fractions else [1, 1, 1, 1])
    box = np.array([24, 20, 72, 44] if end_to_end and task != "obb" else [48, 32, 48, 24]) / unit
    extras: dict[str, Any] = {"detect": [], "pose": np.array([12, 48, 72, 16]) / unit, "segment": [0, 1, 0], "obb": [0]}
    row = np.array([*box, *([0.75, 1] if end_to_end else [0, 0.75]), *extras[task]])
    rows = np.zeros((1, 12 if end_to_end else 126, len(row)))
    rows[0, 7] = row
    outputs: list[Array] = [rows if end_to_end else rows.transpose(0, 2, 1)]
    if task == "segment":
        prototypes = np.full((1, 3, 16, 24), -1.0)
        prototypes[0, 1, :, :12] = 1
        outputs.append(prototypes.transpose(0, 2, 3, 1) if nhwc else prototypes)
    return outputs


def tflite(outputs: list[Array], shape: tuple[int, ...], dtype: str = "float32") -> bytes:
    """With an integer `dtype`, the input's levels span 0 to 1 and the outputs' -1 to 1."""
    # LiteRT's tools leave the channels first, and may put the weights after the FlatBuffer.
    model = Writer(weights_after=shape[1] == 3)
    lowest = -128 if dtype == "int8" else 0
    quantized = dtype != "float32"
    image = real = model.tensor("images", shape, dtype, (1 / 255, lowest) if quantized else None)
    if quantized:
        model.op("DEQUANTIZE", [image], [real := model.tensor("real", shape)])
    model.op("MEAN", [real, model.constant(np.arange(4, dtype="int32"))], [mean := model.tensor("mean", ())])
    results = []
    for i, values in enumerate(outputs):
        result = model.tensor(f"output{i}", values.shape)
        model.op("MUL", [model.constant(values.astype("float32")), mean], [result])
        if quantized:
            levels = model.tensor(f"levels{i}", values.shape, dtype, (1 / 120, lowest + 125))
            model.op("QUANTIZE", [result], [result := levels])
        results.append(result)
    return model.finish([image], results[::-1])


def with_archive(path: Path, model: bytes, name: str, text: str) -> None:
    path.write_bytes(model)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED if name.endswith("json") else zipfile.ZIP_STORED) as archive:
        archive.writestr(name, text)


def ir(path: Path, outputs: list[Array], rt_info: bool = True, deformable: bool = False) -> None:
    image = ops.parameter([1, 3, 64, 96], np.float32, name="images")
    corners = np.zeros((1, 1, 1, 2), np.float32)
    mean = ops.reduce_mean(ops.grid_sample(image, corners, {}) if deformable else image, [0, 1, 2, 3])
    model = openvino.Model([ops.multiply(np.ascontiguousarray(values, "float32"), mean) for values in outputs], [image])
    stated: dict[str, Any] = {"model_type": "YOLO", "pad_value": 114, "scale_values": [255.0]}
    stated["labels"] = [name.replace(" ", "_") for name in NAMES.values()]
    for key, value in stated.items() if rt_info else ():
        model.set_rt_info(value, ["model_info", key])
    path.parent.mkdir(exist_ok=True)
    openvino.save_model(model, path, compress_to_fp16=False)


def exports(folder: Path, task: str, end_to_end: bool) -> None:
    stem = f"{task}_e2e" if end_to_end else task
    metadata = metadata_of(task, end_to_end)
    pixels, nhwc = outputs_of(task, end_to_end, False), outputs_of(task, end_to_end, True, True)
    ir(folder / f"{stem}_openvino_model/best.xml", pixels)
    text = yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True)
    (folder / f"{stem}_openvino_model/metadata.yaml").write_text(text, encoding="utf-8")
    ir(folder / f"{stem}_alone.xml", pixels, deformable=task == "rtdetr")

    as_json = json.dumps(metadata, indent=2)
    for dtype in ("float32", "int8"):
        with_archive(folder / f"{stem}_{dtype}.tflite", tflite(nhwc, (1, 64, 96, 3), dtype), "metadata.json", as_json)
    in_pixels = tflite(outputs_of(task, end_to_end, False, True), (1, 64, 96, 3))
    with_archive(folder / f"{stem}_pixels.tflite", in_pixels, "metadata.json", as_json)
    with_archive(folder / f"{stem}_older.tflite", tflite(nhwc, (1, 64, 96, 3)), "temp_meta.txt", str(metadata))
    litert = tflite(outputs_of(task, end_to_end, not end_to_end), (1, 3, 64, 96))
    with_archive(folder / f"{stem}_litert.tflite", litert, "metadata.json", as_json)

    # Metadata that is not quite as today's exporter leaves it.
    model = tflite(nhwc, (1, 64, 96, 3))
    edited = "\ufeff\n" + as_json.replace("\n", "\r\n")
    with_archive(folder / f"{stem}_edited.tflite", model, "metadata.json", edited)
    sparse = {key: tuple(value) if isinstance(value, list) else value for key, value in metadata.items()}
    del sparse["args"]
    with zipfile.ZipFile(joined := io.BytesIO(), "w") as archive:
        archive.writestr("meta.txt", str(sparse))
    (folder / f"{stem}_joined.tflite").write_bytes(model + joined.getvalue())
    (folder / f"{stem}_saved_model").mkdir(exist_ok=True)
    (folder / f"{stem}_saved_model/best.tflite").write_bytes(model)
    (folder / f"{stem}_saved_model/metadata.yaml").write_text(text, encoding="utf-8")
    (folder / f"{stem}_bare.tflite").write_bytes(model)


def early_exports(folder: Path) -> None:
    """Those of YOLOv5 and of the first YOLOv8, whose metadata has no task."""
    metadata = {"stride": 32, "names": NAMES}
    rows = np.zeros((1, 378, 7))
    rows[0, 7] = 48, 32, 48, 24, 1, 0, 0.75
    fractions = tflite([rows / [96, 64, 96, 64, 1, 1, 1]], (1, 64, 96, 3))
    with_archive(folder / "v5.tflite", fractions, "meta.txt", str(metadata))
    for name, outputs in (("v5", [rows]), ("v8", outputs_of("detect", False, False))):
        ir(folder / f"{name}_openvino_model/best.xml", outputs, rt_info=False)
        (folder / f"{name}_openvino_model/best.yaml").write_text(yaml.safe_dump(metadata), encoding="utf-8")


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    custom_ops.write_all(folder)
    for task in TASKS:
        exports(folder, task, False)
    for task in TASKS[:4]:
        exports(folder, task, True)
    early_exports(folder)
    ir(folder / "plain.xml", outputs_of("detect", False, False), rt_info=False)
    for dtype in ("int8", "uint8"):
        (folder / f"{dtype}.tflite").write_bytes(tflite([np.array([[0.5, 1, -1]])], (1, 8, 8, 3), dtype))
    for name, text in ONNX.items():
        model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["" : 13]> {name} {text}')
        onnx.helper.set_model_props(model, {"names": str(NAMES)})
        onnx.save(model, folder / f"{name}.onnx")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
