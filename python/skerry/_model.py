"""Models, and the parameters that they and the ops take."""

import numbers
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from . import _core
from ._data import as_array, tensor_data
from ._errors import index_of
from ._paths import Path, path_of
from ._types import axes, dtype_name


class Model:
    """A network that `load_model` has read."""

    def __init__(self, core: _core.Model) -> None:
        self._core = core

    def __repr__(self) -> str:
        return f"<Model {self._core.name}>"


def _param(value: Any) -> object:
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, str):
        return value
    if isinstance(value, Model):
        return value._core
    if isinstance(value, type | np.dtype):
        return dtype_name(value)
    if isinstance(value, set | frozenset | range):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple) and any(isinstance(entry, str) for entry in value):
        return [str(entry) for entry in value]
    array = as_array(value, np.float64).astype(np.float64)
    return array.tolist() if array.ndim < 2 else tensor_data(array)


def params_of(given: Mapping[str, object]) -> dict[str, object]:
    """`None` means "not given"."""
    params = {}
    for name, value in given.items():
        try:
            if value is not None:
                params[name] = _param(value)
        except (TypeError, ValueError):
            raise TypeError(f"'{name}' cannot be {value!r}; give a number, a text, a list or a model") from None
    return params


def load_model(
    path: Path,
    *,
    input: Mapping[str, object] | None = None,
    inputs: Mapping[str, Mapping[str, object]] | None = None,
    labels: Path | Sequence[str] = (),
    engine: str = "",
    device: str = "",
    precision: Literal["f32", "auto"] = "f32",
    mode: Literal["auto", "sync", "async"] = "auto",
    requests: int = 0,
    batch: int = 0,
    config: Mapping[str, str] | None = None,
    reshape: Mapping[str, Sequence[int | None]] | None = None,
    name: str = "",
) -> Model:
    """Reads an OpenVINO, ONNX or TFLite model from a file or "hf://OWNER/REPO/FILE".

    The keywords are a model's keys in a pipeline file, as in `input={"color": "rgb", "scale": 1 / 255}`.
    """
    keys = {
        "input": params_of(input or {}),
        "inputs": {port: params_of(params) for port, params in (inputs or {}).items()},
        "labels": _core.read_labels(path_of(labels)) if isinstance(labels, str | os.PathLike) else [*map(str, labels)],
        "engine": str(engine),
        "device": str(device),
        "precision": str(precision),
        "mode": index_of(mode, ("auto", "sync", "async"), "mode"),
        "requests": int(requests),
        "batch": int(batch),
        "config": {str(key): str(value) for key, value in (config or {}).items()},
        "reshape": {port: axes(shape) for port, shape in (reshape or {}).items()},
        "name": str(name),
    }
    return Model(_core.load_model(path_of(path), keys))
