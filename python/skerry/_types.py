"""Declared types, and NumPy's element types in Skerry's words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Final, Literal

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._errors import UsageError, index_of

DTYPES: dict[str, np.dtype[Any]] = {
    "u8": np.dtype(np.uint8),
    "i8": np.dtype(np.int8),
    "u16": np.dtype(np.uint16),
    "i16": np.dtype(np.int16),
    "i32": np.dtype(np.int32),
    "i64": np.dtype(np.int64),
    "f16": np.dtype(np.float16),
    "f32": np.dtype(np.float32),
    "f64": np.dtype(np.float64),
    "bool": np.dtype(np.bool_),
}
_NAMES = {dtype: name for name, dtype in DTYPES.items()}
ANY_SIZE = -1
MATRICES: Final = ("bt601", "bt709", "bt2020")
RANGES: Final = ("limited", "full")


def dtype_name(dtype: DTypeLike) -> str:
    """Skerry's names win, since "u8" and "i8" count bytes in NumPy."""
    if isinstance(dtype, str) and dtype in DTYPES:
        return dtype
    if (name := _NAMES.get(np.dtype(dtype))) is None:
        raise UsageError(f"there is no element type {np.dtype(dtype)}; convert to one of {', '.join(DTYPES)}")
    return name


def axes(shape: Sequence[int | None]) -> list[int]:
    return [ANY_SIZE if length is None else int(length) for length in shape]


def image_type(
    color: str, dtype: str, matrix: str, range: str, channels: int = 1, size: tuple[int, int] = (ANY_SIZE, ANY_SIZE)
) -> _core.Type:
    """`channels` counts only for the colour "plain"."""
    tags = index_of(matrix, MATRICES, "matrix"), index_of(range, RANGES, "range")
    return _core.Type.image(color, dtype, channels, *size, *tags)


@dataclass(frozen=True, repr=False)
class Type:
    """What an input takes, or a Python op returns. Make one with the functions below."""

    _kind: str
    _details: tuple[Any, ...] = ()

    @staticmethod
    def image(
        color: str = "bgr",
        dtype: DTypeLike = "u8",
        *,
        matrix: Literal["bt601", "bt709", "bt2020"] = "bt601",
        range: Literal["limited", "full"] = "limited",
    ) -> "Type":
        """An image of any size: "gray", "bgr", "rgb", "bgra", "rgba", "hsv", "lab", "nv12", "i420" and so on."""
        return Type("image", (color, dtype_name(dtype), matrix, range))

    @staticmethod
    def tensor(shape: Sequence[int | None], dtype: DTypeLike = "f32") -> "Type":
        """An array. `None` leaves the length of an axis open."""
        return Type("tensor", (dtype_name(dtype), tuple(axes(shape))))

    @staticmethod
    def regions() -> "Type":
        return Type("regions")

    @staticmethod
    def classes() -> "Type":
        return Type("classes")

    @staticmethod
    def object() -> "Type":
        """Any Python object. Only Python ops can read it."""
        return Type("object")

    def __repr__(self) -> str:
        return f"<Type {core_type(self)}>"


def core_type(declared: Type) -> _core.Type:
    if not isinstance(declared, Type):
        raise TypeError(f"{declared!r} is no skerry.Type; make one, as in skerry.Type.image('gray')")
    match declared._kind, declared._details:
        case "image", details:
            return image_type(*details)
        case "tensor", (dtype, shape):
            return _core.Type.tensor(dtype, shape)
        case "record", fields:
            return _core.Type.record([(name, core_type(field)) for name, field in fields])
        case "regions", _:
            return _core.Type.list_of(_core.Type.region())
        case "classes", _:
            return _core.Type.classes()
    return _core.Type.object()
