"""JSON Lines as Parquet. The schema follows from the pipeline, so parts agree whatever was found in them."""

import itertools
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from . import _core
from ._types import DTYPES

_ROWS_AT_ONCE = 1024
_NUMBERS = pa.list_(pa.float32())
_CLASS = {"class": pa.int32(), "score": pa.float32(), "label": pa.string()}
# Without `predicted`: a folder's parts read as one table only if all have the keys that release 0.1 wrote.
_REGION = {
    "box": _NUMBERS,
    "corners": pa.list_(_NUMBERS),
    **_CLASS,
    "id": pa.int64(),
    "age": pa.float32(),
    "parent": pa.int32(),
    "points": pa.list_(_NUMBERS),
    "point_depths": _NUMBERS,
    "point_scores": _NUMBERS,
    "mask": pa.struct({"size": pa.list_(pa.int32()), "counts": pa.list_(pa.int64())}),
}
_FRAME = {"source": pa.string(), "frame": pa.int64(), "time": pa.float64(), "error": pa.string()}


def _struct(fields: Mapping[str, _core.Type]) -> Any:
    return pa.struct({name: _arrow_type(kind) for name, kind in fields.items() if kind.kind != "image"})


def _arrow_type(kind: _core.Type) -> Any:
    if kind.is_list:
        return pa.list_(_arrow_type(kind.entry()))
    match kind.kind:
        case "tensor":
            arrow = pa.from_numpy_dtype(DTYPES["f32" if kind.dtype == "f16" else kind.dtype])
            for _ in range(kind.rank):
                arrow = pa.list_(arrow)
            return arrow
        case "region":
            return pa.struct(_REGION)
        case "classes":
            return pa.list_(pa.struct(_CLASS))
        case "record":
            return _struct(dict(kind.fields))
    return pa.string()


def _objects_as_text(value: Any, kind: _core.Type) -> Any:
    """An object has no fixed form, so its column holds JSON. Skerry's own text needs none."""
    if value is None or kind.kind not in ("object", "record") or str(kind) == "skerry:text":
        return value
    if kind.is_list:
        return [_objects_as_text(entry, kind.entry()) for entry in value]
    return json.dumps(value) if kind.kind == "object" else _fields_as_text(value, dict(kind.fields))


def _fields_as_text(record: dict[str, Any] | None, fields: Mapping[str, _core.Type]) -> Any:
    return record and {name: _objects_as_text(value, fields[name]) for name, value in record.items()}


def convert(lines: Path, table: Path, outputs: Mapping[str, _core.Type]) -> None:
    schema = pa.schema({**_FRAME, "outputs": _struct(outputs)})
    with lines.open("rb") as file, pq.ParquetWriter(table, schema) as writer:
        while rows := [json.loads(line) for line in itertools.islice(file, _ROWS_AT_ONCE)]:
            for row in rows:
                row["outputs"] = _fields_as_text(row["outputs"], outputs)
            writer.write_table(pa.Table.from_pylist(rows, schema))
