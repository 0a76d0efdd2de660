"""Compiles vision pipelines, and streams video through them.

Beside the names below, each op is a function of this module, as in `skerry.resize(frame, size=(64, 64))`.
"""

import typing as _typing

from _skerry_program import libraries as _libraries

try:
    from . import _core
except ImportError as error:
    raise ImportError(f"{error}; {_libraries.CURE}") from None

from . import _ops
from ._data import Classes as Classes
from ._data import Image as Image
from ._devices import DeviceArray as DeviceArray
from ._errors import Error as Error
from ._errors import UsageError as UsageError
from ._functions import op as op
from ._graph import Value as Value
from ._graph import input as input
from ._model import Model as Model
from ._model import load_model as load_model
from ._ops import load_plugin as load_plugin
from ._pipeline import Pipeline as Pipeline
from ._pipeline import compile as compile
from ._pipeline import load as load
from ._regions import Regions as Regions
from ._result import Result as Result
from ._server import Server as Server
from ._sources import Source as Source
from ._stream import Stream as Stream
from ._types import Type as Type

__version__: str = _core.version
_libraries.find_onnxruntime()

if _typing.TYPE_CHECKING:
    from ._compare import compare_pipelines as compare_pipelines
    from ._compare import quantize as quantize
    from ._expressions import expr as expr
    from ._graph import close_cycle as close_cycle
    from ._graph import feedback as feedback

    # The build writes this stub from the ops' descriptions.
    from ._op_functions import *  # type: ignore[import-not-found, unused-ignore]  # noqa: F403
    from ._table import table as table
else:
    __getattr__ = _ops.function_for

    def __dir__() -> list[str]:
        return [*globals(), *_ops.names()]


# Pickles and tracebacks then hold the public names, and the private modules stay free to change.
_classes = Classes, Image, Error, UsageError, Value, Model, Pipeline, Regions, Result, Server, Source, Stream, Type
for _public in (*_classes, DeviceArray):
    _public.__module__ = __name__
