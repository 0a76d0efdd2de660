"""Turns Python's values into Skerry's data and back, without copying arrays."""

import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core, _regions
from ._devices import DeviceArray, on_device
from ._errors import UsageError
from ._regions import Regions
from ._types import DTYPES, MATRICES, RANGES, dtype_name, image_type

UNKNOWN = _core.Type()
_PLANAR = ("nv12", "i420", "i422", "i444")
_PILLOW_COLORS = {"RGB": "rgb", "RGBA": "rgba", "L": "gray", "I;16": "gray", "I": "gray", "F": "gray"}


def _is_pillows(value: object) -> bool:
    pillow = sys.modules.get("PIL.Image")
    return pillow is not None and isinstance(value, pillow.Image)


class Image:
    """Says that arrays are an image, and of what colours: `Image(array, color="rgb")`, `Image(y, uv, color="nv12")`.

    Without `color`, one, three and four channels are gray, BGR and BGRA, but a picture of Pillow's says what it is.
    `matrix` and `range` describe planar YUV.
    """

    def __init__(
        self,
        *planes: ArrayLike,
        color: str | None = None,
        matrix: Literal["bt601", "bt709", "bt2020"] = "bt601",
        range: Literal["limited", "full"] = "limited",
    ) -> None:
        if color is None and len(planes) == 1 and _is_pillows(planes[0]):
            picture: Any = planes[0]
            picture = picture if picture.mode in _PILLOW_COLORS else picture.convert("RGB")
            planes, color = (picture,), _PILLOW_COLORS[picture.mode]
        arrays: list[Any] = [on_device(plane) or as_array(plane) for plane in planes]
        if not arrays or any(array.ndim not in (2, 3) for array in arrays):
            raise UsageError(f"an image needs arrays of the shape HxW or HxWxC, not {[a.shape for a in arrays]}")
        self.planes = tuple(a[..., 0] if a.shape[2:] == (1,) and isinstance(a, np.ndarray) else a for a in arrays)
        self.color = color or {(): "gray", (1,): "gray", (3,): "bgr", (4,): "bgra"}.get(
            self.planes[0].shape[2:], "plain"
        )
        self.matrix = matrix
        self.range = range

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """Planar YUV becomes BGR."""
        if self.color not in _PLANAR:
            return np.array(self.planes[0], dtype, copy=copy)
        frame = _core.input("frame", UNKNOWN)
        bgr = _core.step("convert_color", [("in", frame)], {"to": "bgr"})
        result = _core.Pipeline.compile(_core.Graph([frame], [bgr]), ["opencv"], 1, "cpu", False).call(
            [_image_data(self)]
        )
        return np.asarray(result.output(0).arrays(True)[0], dtype)

    def __repr__(self) -> str:
        return f"<Image {self.planes[0].shape[1]}x{self.planes[0].shape[0]} {self.color}>"


@dataclass(eq=False)
class Classes:
    """What a classifier says of one picture, best first."""

    classes: NDArray[np.int64]
    scores: NDArray[np.float32]
    labels: Sequence[str] = ()


def as_array(value: Any, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """`dtype` is for numbers and lists, which have none of their own."""
    if isinstance(value, int | float | list | tuple):
        array = np.asarray(value, dtype)
    elif isinstance(value, np.ndarray | DeviceArray) or not hasattr(value, "__dlpack__"):
        array = np.asarray(value)
    else:
        array = np.from_dlpack(value)
    if array.dtype.kind in "OUS":
        cure = "give files to Pipeline.stream" if isinstance(value, str | os.PathLike) else "give a NumPy array"
        raise TypeError(f"a {type(value).__name__} is no array of numbers; {cure} instead")
    if array.dtype.isnative and array.flags.aligned and not any(stride % array.itemsize for stride in array.strides):
        return array
    return array.astype(array.dtype.newbyteorder("="), order="C")


def tensor_data(array: NDArray[Any] | DeviceArray, copy: bool = False) -> _core.Data:
    if isinstance(array, DeviceArray):
        return array._data.copy() if copy else array._data
    # A view of its own, since the caller may reshape theirs in place.
    return _core.Data.of_array(array.copy() if copy else array.view(), dtype_name(array.dtype))


def _image_data(image: Image, copy: bool = False) -> _core.Data:
    first = image.planes[0]
    height, width, channels = (*first.shape, 1)[:3]
    kind = image_type(image.color, dtype_name(first.dtype), image.matrix, image.range, channels, (width, height))
    return _core.Data.of_planes([tensor_data(plane, copy) for plane in image.planes], kind)


def _array_data(value: object, wanted: _core.Type, copy: bool) -> _core.Data:
    dtype = DTYPES[wanted.dtype] if wanted.kind in ("image", "tensor") else np.float32
    array = on_device(value) or as_array(value, dtype)
    if wanted.kind == "image":
        return _image_data(Image(array, color=wanted.color), copy)
    is_picture = array.dtype == np.uint8 and all(array.shape) and array.ndim >= 2 and array.shape[2:] in ((), (3,))
    if wanted.kind == "unknown" and is_picture:
        return _image_data(Image(array), copy)
    return tensor_data(array, copy)


def _regions_data(regions: Regions, single: bool) -> _core.Data:
    _regions.check(regions)
    masks = [_core.Data() if mask is None else _image_data(Image(mask), copy=True) for mask in regions.masks]
    entries = [
        _core.Data.of_region(_regions.columns_of(regions, index), str(regions.labels[index]), masks[index])
        for index in range(len(regions))
    ]
    return entries[0] if single and len(entries) == 1 else _core.Data.of_entries(entries)


def _classes_data(ranking: Classes) -> _core.Data:
    labels = ranking.labels if len(ranking.labels) else [""] * len(ranking.classes)
    rows = zip(ranking.classes, ranking.scores, labels, strict=True)
    return _core.Data.of_classes([((int(number), float(score)), str(label)) for number, score, label in rows])


def to_data(value: Any, wanted: _core.Type, copy: bool = False) -> _core.Data:
    """`wanted` settles what a bare array is. Whether the data fits it is checked later."""
    if value is None:
        return _core.Data()
    if wanted.kind == "object" and not wanted.is_list:
        return _core.Data.of_object(value)
    if isinstance(value, Regions) or wanted.kind == "region":
        regions = value if isinstance(value, Regions) else Regions(value)
        return _regions_data(regions, single=wanted.kind == "region" and not wanted.is_list)
    if wanted.is_list:
        return _core.Data.of_entries([to_data(entry, wanted.entry(), copy) for entry in value])
    if isinstance(value, Image):
        return _image_data(value, copy)
    if wanted.kind != "tensor" and _is_pillows(value):
        return _image_data(Image(value))
    if isinstance(value, Classes):
        return _classes_data(value)
    if isinstance(value, Mapping) and wanted.kind == "record":
        return _core.Data.of_fields([(name, to_data(value[name], field, copy)) for name, field in wanted.fields])
    return _array_data(value, wanted, copy)


def from_data(data: _core.Data, holds_regions: Callable[[], bool], writable: bool) -> Any:
    """`holds_regions` is asked only about a list that has nothing in it."""
    match data.kind:
        case "list":
            entries = data.entries()
            kind = next((entry.kind for entry in entries if entry.kind != "unknown"), None)
            if kind == "region" or (kind is None and holds_regions()):
                return _regions.from_columns(*data.columns())
            return [from_data(entry, holds_regions, writable) for entry in entries]
        case "region":
            return _regions.from_columns(*data.columns())
        case "tensor":
            return data.arrays(writable)[0] if data.space == "cpu" else DeviceArray(data)
        case "image":
            planes = data.arrays(writable) if data.space == "cpu" else [*map(DeviceArray, data.planes())]
            kind_of = data.type()
            if len(planes) == 1:
                return planes[0]
            return Image(*planes, color=kind_of.color, matrix=MATRICES[kind_of.matrix], range=RANGES[kind_of.range])
        case "classes":
            rows = data.classes()
            numbers, scores = [number for (number, _), _ in rows], [score for (_, score), _ in rows]
            return Classes(np.array(numbers, np.int64), np.array(scores, np.float32), [label for _, label in rows])
        case "record":
            return {name: from_data(field, holds_regions, writable) for name, field in data.fields()}
        case "object":
            return data.object() if data.is_python else json.loads(data.json())
    return None


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else None


def _json_of(value: object) -> str:
    # Reading it back turns NaN, which JSON lacks, into null.
    return json.dumps(json.loads(json.dumps(value, default=_plain), parse_constant=lambda _: None))


_core.write_objects_with(_json_of)
