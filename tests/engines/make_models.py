"""Writes the small models that the engine tests run, into the folder given."""

import sys
from pathlib import Path

import flatbuffers
import numpy as np
import onnx
import openvino

# In ONNX's text syntax, without the graph's name.
MODELS = {
    "means": """(float[1,3,8,8] image) => (float[1,3] means) {
        pooled = GlobalAveragePool(image)
        means = Flatten(pooled) }""",
    "free_means": """(float[n,3,h,w] image) => (float[n,3] means) {
        pooled = GlobalAveragePool(image)
        means = Flatten(pooled) }""",
    "mixed": """(float[1,3,8,8] left, float[1,3,4,4] right, float[1,3] shift) => (float[1,3] sum, float[1,3] gap) {
        a = ReduceMean<axes=[2,3], keepdims=0>(left)
        b = ReduceMean<axes=[2,3], keepdims=0>(right)
        sum = Add(a, shift)
        gap = Sub(b, a) }""",
    "boxes": """(float[1,3,8,8] image) => (float[1,2,6] boxes)
        <float[1,2,6] rows = {1, 1, 5, 4, 0.9, 0, 2, 3, 7, 7, 0.6, 1}, float[6] moves = {0.001, 0, 0, 0.002, 0, 0}> {
        mean = ReduceMean<keepdims=0>(image)
        shift = Mul(mean, moves)
        boxes = Add(rows, shift) }""",
    "twice": "(float[1,4] x) => (float[1,4] y) { y = Add(x, x) }",
    "add": "(float[1,4] a, float[1,4] b) => (float[1,4] y) { y = Add(a, b) }",
    "weighted": "(float[1,4] x) => (float[1,4] y) <float[4] w = {1, 2, 3, 4}> { y = Mul(x, w) }",
    "identity": "(float[1,1,8,16] x) => (float[1,1,8,16] y) { y = Identity(x) }",
    "free_identity": "(float[1,1,h,w] x) => (float[1,1,h,w] y) { y = Identity(x) }",
    "no_nodes": "(float[1,4] x) => (float[1,4] x) {}",
    "constant": "() => (float[2] y) { y = Constant<value = float[2] {3, 5}>() }",
    "only_weights": "(float[1,4] x) => (float[2] w) <float[2] w = {3, 5}> {}",
    "ignores": "(float[1,4] unused, float[1,4] x) => (float[1,4] y) { y = Neg(x) }",
    "weights_as_inputs": "(float[4] w, float[1,4] x) => (float[1,4] y) <float[4] w = {1, 2, 3, 4}> { y = Mul(x, w) }",
    "scalar": "(float x) => (float y) { y = Neg(x) }",
    "nonzero": "(float[1,4] x) => (int64[2,found] where) { where = NonZero(x) }",
    "no_rank": "(float[n,m] x) => (float[] y) { y = Squeeze(x) }",
    "no_input_rank": "(float[] x) => (float[] y) { y = Neg(x) }",
    "free_add": "(float[1,n] a, float[1,m] b) => (float[1,k] y) { y = Add(a, b) }",
    "one_output_twice": """(float[1,4] x) => (float[1,4] y, float[1,4] z) {
        y = Neg(x)
        z = Identity(y) }""",
    "dense": """(float[1,1,2,2] x) => (float[1,1] y) <float[4,1] w = {1, 2, 3, 4}> {
        flat = Flatten(x)
        y = MatMul(flat, w) }""",
    "fixed_batch": "(float[1,4] x) => (float[1,2,2] y) <int64[3] shape = {1, 2, 2}> { y = Reshape(x, shape) }",
    "folds_batch": "(float[1,4] x) => (float[1,4] y) <int64[2] shape = {1, -1}> { y = Reshape(x, shape) }",
    "sums_batch": "(float[1,4] x) => (float[1,4] y) { y = ReduceMean<axes=[0]>(x) }",
    "mixes_batch": """(float[1,4] x) => (float[1,4] y) <float little = {0.001}> {
        mean = ReduceMean<axes=[0]>(x)
        leak = Mul(mean, little)
        y = Add(x, leak) }""",
    "shuffles_batch": """(float[1,4] x) => (float[1,4] y) <int64[2] shape = {-1, 4}> {
        turned = Transpose(x)
        y = Reshape(turned, shape) }""",
    "slice_and_gather": """(float[1,4] x) => (float[1,2] y)
        <int64[1] zero = {0}, int64[1] one = {1}, int64[1] two = {2}, int64[1,2] rows = {0, 0}> {
        front = Slice(x, zero, two, one)
        y = GatherElements<axis=0>(front, rows) }""",
    "text": "(string[1] x) => (string[1] y) { y = Identity(x) }",
    "unknown_op": "(float[1,4] x) => (float[1,4] y) { y = made.up.Frobnicate(x) }",
    # OpenVINO reads it, but its CPU needs to know each rank.
    "rank_by_data": """(float[1,4] x) => (float[4] y) <int64[1] shape = {4}, float zero = {0}> {
        sum = ReduceSum<keepdims=0>(x)
        flatten = Greater(sum, zero)
        either = If(flatten) <then_branch = a () => (float[4] p) { p = Squeeze(x) },
                              else_branch = b () => (float[1,4] q) { q = Relu(x) }>
        y = Reshape(either, shape) }""",
    # OpenVINO has no reader for this op.
    "determinant": "(float[1,2,2] x) => (float[1] y) { y = Det(x) }",
}
# Each weight differs, so any mix-up of channels, rows or columns shows.
CONVOLUTION = f"""<float[2,3,1,2] w = {{{", ".join(map(str, range(1, 13)))}}}, float[3,1,1] mean = {{10, 20, 30}}> {{
    centred = Sub(image, mean)
    y = Conv(centred, w) }}"""
MODELS |= {
    "convolves": f"(float[1,3,6,8] image) => (float[1,2,6,7] y) {CONVOLUTION}",
    "convolves_four": f"(float[4,3,6,8] image) => (float[4,2,6,7] y) {CONVOLUTION}",
    "free_convolves": f"(float[n,3,h,w] image) => (float[n,2,h,v] y) {CONVOLUTION}",
}
ELEMENT_TYPES = {
    **{"u8": "uint8", "i8": "int8", "u16": "uint16", "i16": "int16", "i32": "int32", "i64": "int64"},
    **{"f16": "float16", "f32": "float", "f64": "double", "bool": "bool"},
}
for name, spelt in ELEMENT_TYPES.items():
    MODELS[f"transpose_{name}"] = f"({spelt}[2,3] x) => ({spelt}[3,2] y) {{ y = Transpose(x) }}"


def parse(text: str) -> onnx.ModelProto:
    domains = '"": 13, "made.up": 1' if "made.up" in text else '"": 13'
    header = f'<ir_version: 8, opset_import: [{domains}], metadata_props: ["task": "test"]>'
    return onnx.parser.parse_model(f"{header} model {text}")


def with_external_weights(path: Path) -> None:
    model = parse("""(float[1,512] x) => (float[1,512] y) <float inside = {1}> {
        same = Mul(x, inside)
        y = Mul(same, w) }""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.full(512, 3, np.float32), "w"))
    path.with_name(f"{path.name}.data").unlink(missing_ok=True)
    onnx.save(model, path, save_as_external_data=True, location=f"{path.name}.data")


def tflite_relu(names: str) -> bytes:
    """y = relu(x) on 1x4 floats. The numbers are the slots of fields in TFLite's schema."""
    builder = flatbuffers.Builder()

    def table(offsets: dict[int, int], numbers: dict[int, int] | None = None) -> int:
        builder.StartObject(8)
        for slot, offset in offsets.items():
            builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
        for slot, number in (numbers or {}).items():
            builder.PrependInt32Slot(slot, number, 0)
        return int(builder.EndObject())

    def tables(*offsets: int) -> int:
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return int(builder.EndVector())

    def integers(*values: int) -> int:
        return int(builder.CreateNumpyVector(np.array(values, np.int32)))

    relu, version = 19, 3
    tensors = tables(*(table({0: integers(1, 4), 3: builder.CreateString(name)}) for name in names))
    operators = tables(table({1: integers(0), 2: integers(1)}))
    graphs = tables(table({0: tensors, 1: integers(0), 2: integers(1), 3: operators}))
    codes = tables(table({}, {0: relu, 3: relu}))
    builder.Finish(table({1: codes, 2: graphs, 4: tables(table({}))}, {0: version}), b"TFL3")
    return bytes(builder.Output())


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in MODELS.items():
        onnx.save(parse(text), folder / f"{name}.onnx")
    with_external_weights(folder / "external.onnx")
    (folder / "relu.tflite").write_bytes(tflite_relu("xy"))
    (folder / "one_name.tflite").write_bytes(tflite_relu("xx"))
    core = openvino.Core()
    weighted = core.read_model(folder / "weighted.onnx")
    openvino.save_model(weighted, folder / "weighted.xml")
    (folder / "weighted.blob").write_bytes(core.compile_model(weighted, "CPU").export_model().getvalue())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
