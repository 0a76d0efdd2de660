"""Writes small TFLite models. The numbers are those of TFLite's schema."""

from typing import Any

import flatbuffers
import numpy as np
from numpy.typing import ArrayLike

TYPES = {"float32": 0, "int32": 2, "uint8": 3, "int8": 9}
# Each op's code, and the kind of its options.
BUILTIN = {"DEQUANTIZE": (6, 0), "MUL": (18, 21), "MEAN": (40, 27), "QUANTIZE": (114, 0), "BUCKETIZE": (147, 0)}
CUSTOM = 32
END_OF_FLATBUFFER = 1 << 12

Scale = tuple[float, int]


class Writer:
    def __init__(self, weights_after: bool = False) -> None:
        self.weights_after = weights_after
        self.after = b""
        self.builder = flatbuffers.Builder()
        self.buffers = [self.table({})]
        self.tensors: list[int] = []
        self.codes: list[int] = []
        self.operators: list[int] = []

    def table(self, offsets: dict[int, int], numbers: dict[int, int] | None = None) -> int:
        self.builder.StartObject(8)
        for slot, offset in offsets.items():
            self.builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
        for slot, number in (numbers or {}).items():
            self.builder.PrependInt32Slot(slot, number, 0)
        return int(self.builder.EndObject())

    def tables(self, offsets: list[int]) -> int:
        self.builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            self.builder.PrependUOffsetTRelative(offset)
        return int(self.builder.EndVector())

    def vector(self, values: ArrayLike, dtype: str = "int32") -> int:
        return int(self.builder.CreateNumpyVector(np.array(values, dtype)))

    def tensor(self, name: str, shape: tuple[int, ...], dtype: str = "float32", scale: Scale | None = None) -> int:
        return self.add_tensor(name, shape, dtype, scale, self.table({}))

    def constant(self, values: np.ndarray[Any, Any]) -> int:
        if self.weights_after:
            self.builder.StartObject(3)
            self.builder.PrependUint64Slot(1, END_OF_FLATBUFFER + len(self.after), 0)
            self.builder.PrependUint64Slot(2, values.nbytes, 0)
            buffer = int(self.builder.EndObject())
            self.after += values.tobytes()
        else:
            self.builder.Prep(16, values.nbytes)
            buffer = self.table({0: self.builder.CreateByteVector(values.tobytes())})
        return self.add_tensor(f"constant{len(self.tensors)}", values.shape, values.dtype.name, None, buffer)

    def add_tensor(self, name: str, shape: tuple[int, ...], dtype: str, scale: Scale | None, buffer: int) -> int:
        self.buffers.append(buffer)
        fields = {0: self.vector(shape), 3: self.builder.CreateString(name)}
        if scale:
            fields[4] = self.table({2: self.vector(scale[:1], "float32"), 3: self.vector(scale[1:], "int64")})
        self.tensors.append(self.table(fields, {1: TYPES[dtype], 2: len(self.buffers) - 1}))
        return len(self.tensors) - 1

    def op(self, name: str, inputs: list[int], outputs: list[int], options: bytes = b"", version: int = 1) -> None:
        code, kind = BUILTIN.get(name, (CUSTOM, 0))
        custom = {1: self.builder.CreateString(name)} if code == CUSTOM else {}
        # LiteRT's quantiser leaves out the one-byte code of the ops that it adds.
        short_code = 0 if name.endswith("QUANTIZE") else min(code, 127)
        self.codes.append(self.table(custom, {0: short_code, 2: version, 3: code}))
        fields = {1: self.vector(inputs), 2: self.vector(outputs)}
        if kind:
            fields[4] = self.table({})
        if options:
            fields[5] = self.builder.CreateByteVector(options)
        self.operators.append(self.table(fields, {0: len(self.codes) - 1, 3: kind}))

    def finish(self, inputs: list[int], outputs: list[int]) -> bytes:
        tensors, operators = self.tables(self.tensors), self.tables(self.operators)
        graph = self.table({0: tensors, 1: self.vector(inputs), 2: self.vector(outputs), 3: operators})
        parts = {1: self.tables(self.codes), 2: self.tables([graph]), 4: self.tables(self.buffers)}
        self.builder.Finish(self.table(parts, {0: 3}), b"TFL3")
        return bytes(self.builder.Output()).ljust(END_OF_FLATBUFFER if self.after else 0, b"\0") + self.after
