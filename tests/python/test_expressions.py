"""Seeded random expressions give what NumPy gives for the same text."""

import os
import random
import warnings

import numpy as np
import pytest
from conftest import CLIP, DEMO

import skerry as sk

DTYPES = [np.float32, np.float32, np.float64, np.int64, np.int32, np.int16, np.uint8, np.int8, np.uint16, np.bool_]
SEEDS = int(os.environ.get("SKERRY_TEST_SEEDS", "200"))


def softmax(x, axis=-1):
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def top_k(x, k, axis=-1):
    order = np.argsort(-x.astype(np.float64), axis, kind="stable").take(range(min(k, x.shape[axis])), axis)
    return {"indices": order, "values": np.take_along_axis(x, order, axis)}


NUMPY = {
    "reshape": lambda x, shape: x.reshape(shape),
    "permute": lambda x, axes: x.transpose(axes),
    "stack": lambda *parts, axis: np.stack(parts, axis),
    "concat": lambda *parts, axis: np.concatenate(parts, axis),
    "clip": lambda x, low, high: np.clip(x, low, high),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "softmax": softmax,
    "top_k": top_k,
    "min": np.minimum,
    "max": np.maximum,
    **{f"reduce_{name}": getattr(np, name) for name in ("mean", "min", "max")},
    # Skerry has no u64.
    "reduce_sum": lambda x, axis: x.sum(axis, dtype=np.int64 if x.dtype.kind == "u" else None),
    **{name: getattr(np, name) for name in ("argmax", "where", "tanh", "log", "floor", "matmul", "arange")},
    **{name: getattr(np, name) for name in ("abs", "sqrt", "exp", "sin", "cos")},
}
# Their last bits differ from NumPy's, so nothing that jumps may follow them.
INEXACT = ("sigmoid", "softmax", "tanh", "log", "exp", "sin", "cos", "sqrt", "**", "/", "reduce_mean")


class Draw:
    """Grows expressions a part at a time, and lets NumPy say which are valid."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        numbers = np.random.default_rng(seed)
        lengths = [self.random.choice([1, 2, 3, 4, 19]) for _ in range(4)]
        self.inputs = {}
        for name in "abcd":
            shape = [self.random.choice([length] * 4 + [1]) for length in lengths[self.random.randint(0, 4) :]]
            dtype = np.dtype(self.random.choice(DTYPES))
            values = numbers.integers(-9 * (dtype.kind in "if"), 10, shape)
            self.inputs[name] = np.array(
                values / 4 if dtype.kind == "f" else values % 2 if dtype.kind == "b" else values, dtype
            )
        self.known = dict(self.inputs)

    def pick(self, *choices):
        return self.random.choice(choices)

    def operand(self):
        exact = [text for text in self.known if not any(word in text for word in INEXACT)]
        return self.pick(*exact, *exact[-2:])

    def other(self):
        return self.pick(self.operand(), self.operand(), self.pick("2", "3", "0.5", "(-1.5)", "7", "(-2)", "[1, 2, 3]"))

    def subscript(self, length):
        def bound():
            return self.pick("", "", self.random.randint(-length - 1, length + 1))

        indices = [self.random.randrange(-length, length) for _ in range(2)] if length else [0]
        flags = [self.pick(True, False) for _ in range(length)]
        step = self.pick("", "", 2, -1, -2)
        return str(self.pick(":", f"{bound()}:{bound()}:{step}", f"{bound()}:{bound()}", indices[0], indices, flags))

    def index(self, x):
        entries = [self.subscript(length) for length in self.known[x].shape]
        first, last = sorted(self.random.randint(0, len(entries)) for _ in range(2))
        entries = self.pick(entries[:last], [*entries[:first], "...", *entries[last:]], entries)
        if not entries or self.random.random() < 0.3:
            entries.insert(self.random.randint(0, len(entries)), "None")
        return f"{x}[{', '.join(entries)}]"

    def candidate(self):
        x, y, z = self.operand(), self.other(), self.operand()
        rank = self.known[x].ndim
        axis = self.random.randrange(-rank, rank) if rank else 0
        pair = self.pick((x, y), (y, x))
        return self.pick(
            f"({pair[0]} {self.pick('+', '-', '*', '/', '//', '%', '**')} {pair[1]})",
            f"({pair[0]} {self.pick('+', '-', '*', '<', '<=', '>', '>=', '==', '!=', '&', '|', '^')} {pair[1]})",
            f"({self.pick('-', '~')}{x})",
            self.pick(f"({x} @ {z})", f"matmul({x}, {z})"),
            self.index(x),
            self.index(x),
            self.pick(f"{x}[{z}]", f"{x}[{x} > 0]", f"{x}[..., {z}]", f"{x}[arange(2)[:, None], {z}]"),
            f"{self.pick('min', 'max')}({pair[0]}, {pair[1]})",
            f"{self.pick('abs', 'floor', 'sigmoid', 'tanh', 'log', 'exp', 'sqrt', 'sin', 'cos')}({x})",
            f"where({z} > 0, {pair[0]}, {pair[1]})",
            f"{self.pick('concat', 'stack')}({x}, {self.pick(x, z, f'{x} > 0', f'{x} + 0.5')}, axis={axis})",
            f"reshape({x}, shape={self.pick([-1], [2, -1], [1, -1, 3])})",
            f"permute({x}, axes={self.random.sample(range(rank), rank)})",
            f"clip({x}, low={self.pick(0, 1)}, high={self.pick(1, 5)})",
            f"{self.pick('argmax', 'softmax')}({x}, axis={axis})",
            f"reduce_{self.pick('sum', 'mean', 'min', 'max')}({x}, axis={axis})",
            f"top_k({x}, k={self.pick(1, 2)}, axis={axis})['{self.pick('values', 'indices')}']",
        ), [self.known[x], self.known[z]]

    def grow(self):
        text, operands = self.candidate()
        try:
            with np.errstate(all="raise"), warnings.catch_warnings(action="error"):
                value = np.asarray(eval(text, NUMPY, self.inputs))
        except (ArithmeticError, IndexError, RuntimeWarning, TypeError, ValueError):
            return
        if usable(text, value, operands):
            self.known[text] = value


def usable(text, value, operands):
    """Leaves out what Skerry gives another type on purpose, where that would change later values."""
    rank = operands[0].ndim
    if rank == 0 and text.startswith(("argmax", "softmax", "reduce_", "top_k", "permute")):
        return False
    if operands[0].dtype.kind != "f" and text.startswith(("softmax", "sigmoid")):
        return False
    # NumPy's `where` wraps a negative number that Skerry refuses.
    if text.startswith("where") and "(-2)" in text and value.dtype.kind == "u":
        return False
    # NumPy squares booleans as i8, and gives i64 for any other power.
    if text.endswith("** 2)") and operands[0].dtype.kind == "b":
        return False
    # NumPy lets an empty mask index an axis of any length.
    if operands[1].dtype.kind == "b" and operands[1].size == 0:
        return False
    small = value.size == 0 or np.abs(value.astype(np.float64)).max() < 4096
    return small and value.ndim <= 6 and value.size < 20_000 and value.dtype != np.float16 and len(text) < 300


def compare(seed, declared):
    draw = Draw(seed)
    for _ in range(30):
        draw.grow()
    texts = [text for text in draw.known if text not in draw.inputs]
    types = {name: sk.Type.tensor(declared(array.shape), array.dtype) for name, array in draw.inputs.items()}
    inputs = {name: sk.input(name, types[name]) for name in draw.inputs}
    outputs = {text: sk.expr(text, **inputs) for text in texts}
    result = sk.compile(list(inputs.values()), {f"o{i}": value for i, value in enumerate(outputs.values())})(
        *draw.inputs.values()
    )
    described = {name: (array.dtype.name, array.shape) for name, array in draw.inputs.items()}
    for i, text in enumerate(texts):
        ours, theirs = result[f"o{i}"], draw.known[text]
        about = f"seed {seed}: {text} with {described}"
        assert ours.shape == theirs.shape, about
        # An integer with an f32 gives f32, where NumPy may give f64.
        assert ours.dtype == theirs.dtype or (ours.dtype, theirs.dtype) == (np.float32, np.float64), about
        np.testing.assert_allclose(ours.astype(np.float64), theirs.astype(np.float64), 2e-5, 2e-6, err_msg=about)
    return len(texts)


@pytest.mark.parametrize("declared", [list, lambda shape: [None] * len(shape)], ids=["known_shapes", "open_shapes"])
def test_random_expressions_equal_numpy(declared):
    assert sum(compare(seed, declared) for seed in range(SEEDS)) > 8 * SEEDS


def test_numbers_and_arrays_by_name(x):
    value = sk.expr("x[:, pick] * gain + 1", x=x, pick=[2, 0], gain=0.5)
    result = sk.compile(x, {"y": value})(np.float32([[2, 4, 6]]))["y"]
    assert (result.tolist(), result.dtype) == ([[4, 2]], np.float32)


def test_a_number_can_be_a_key_or_bound_a_slice(x):
    value = sk.expr("reshape(x[:k], shape)", x=x, k=4, shape=(2, 2))
    assert sk.compile(x, {"y": value})(np.float32([1, 2, 3, 4, 5]))["y"].tolist() == [[1, 2], [3, 4]]


def test_a_recipe_is_called_by_name(x):
    paths = {"blazeface": DEMO / "face_detection_short_range.tflite", "face_landmarker": DEMO / "face_landmark.tflite"}
    mesh = sk.expr("face_mesh(frame)", frame=x, imports="face_mesh", paths=paths)
    with sk.compile(x, {"mesh": mesh}).stream(CLIP) as stream:
        assert next(iter(stream))["mesh"].points.shape == (1, 468, 2)
    with pytest.raises(sk.UsageError, match="did you mean 'blazeface'"):
        sk.expr("frame", frame=x, imports="face_mesh", paths={"blazefac": "a.tflite"})


def test_an_error_has_its_column(x):
    with pytest.raises(sk.UsageError, match=r"expr, column 5: .*no step or input 'y'") as caught:
        sk.expr("x + y", x=x)
    assert caught.value.column == 5


def test_python_ops_live_on_behind_an_expression(x):
    pipeline = sk.compile(x, {"y": sk.expr("-twice", twice=sk.op(lambda array: array * 2)(x))})
    assert pipeline(np.float32([1, 2]))["y"].tolist() == [-2, -4]


def test_plain_numbers_take_the_type_of_the_tensor(x):
    levels = np.uint8([1, 3, 5])
    outputs = {"where": sk.where(x > 2, x, 0), "clip": sk.clip(x, 0, 2), "half": sk.where(x > 2, x, 0.5)}
    result = sk.compile(x, outputs)(levels)
    np.testing.assert_array_equal(result["where"], np.where(levels > 2, levels, 0), strict=True)
    np.testing.assert_array_equal(result["clip"], np.clip(levels, 0, 2), strict=True)
    np.testing.assert_array_equal(result["half"], np.where(levels > 2, levels, 0.5), strict=True)


def test_a_constant_is_read_from_a_file(x, tmp_path):
    file, table = tmp_path / "table.npy", np.int16([[1, 2], [3, 4]])
    np.save(file, table)
    result = sk.compile(x, {"own": sk.constant(file=file), "flat": sk.constant(file=file, shape=[4])})(table)
    np.testing.assert_array_equal(result["own"], table, strict=True)
    np.testing.assert_array_equal(result["flat"], table.ravel(), strict=True)
    with pytest.raises(sk.UsageError, match="both"):
        sk.constant(1, file=file)
