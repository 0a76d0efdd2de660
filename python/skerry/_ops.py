"""Makes a function, its docstring and its type stub from each op's description."""

import functools
import inspect
import keyword
import textwrap
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._compare import compare_pipelines, quantize
from ._decoders import taking_functions
from ._errors import UsageError
from ._expressions import expr
from ._graph import Operand, Value, close_cycle, feedback, numpy_value_of, step, value_of
from ._paths import Path, path_of
from ._table import table

_ANNOTATIONS = {
    "flag": "bool",
    "integer": "int",
    "number": "float",
    "text": "str",
    "integers": "int | Sequence[int]",
    "numbers": "float | Sequence[float]",
    "texts": "str | int | Sequence[str | int]",
    "size": "int | Sequence[int]",
    "tensor": "ArrayLike",
    "model": "Model",
}
# A plugin's op shadows these, as it does the ops that are newer than 0.1. So they are no plain names of the module.
_SHADOWABLE: dict[str, Callable[..., Any]] = {
    "feedback": feedback,
    "close_cycle": close_cycle,
    "expr": expr,
    "table": table,
    "compare_pipelines": compare_pipelines,
    "quantize": quantize,
}
_STUB_HEAD = """\
# The build writes this file from the ops' descriptions.
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from numpy.typing import ArrayLike, DTypeLike

from ._graph import Operand, Value
from ._model import Model
from ._paths import Path
"""


class Port(NamedTuple):
    name: str
    doc: str
    least: int
    most: int
    keyed: bool


class Param(NamedTuple):
    name: str
    doc: str
    kind: str
    default: Any
    required: bool
    choices: list[str]


class _Code(str):
    """An annotation that prints as it is written."""

    __repr__ = str.__str__


def _spelled(name: str) -> str:
    return f"{name}_" if keyword.iskeyword(name) else name


def _keyword(name: str, annotation: str, required: bool, default: object = None) -> inspect.Parameter:
    optional = not required and default is None
    return inspect.Parameter(
        _spelled(name),
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if required else default,
        annotation=_Code(f"{annotation} | None" if optional else annotation),
    )


def _port_parameter(port: Port) -> inspect.Parameter:
    named = " | Mapping[str, Operand]" if port.keyed else ""
    if port.name == "in":
        return inspect.Parameter("operands", inspect.Parameter.VAR_POSITIONAL, annotation=_Code(f"Operand{named}"))
    return _keyword(port.name, f"Operand{' | Sequence[Value]' if port.most > 1 else ''}{named}", port.least > 0)


def _param_parameter(param: Param) -> inspect.Parameter:
    annotation = f"Literal{param.choices}" if param.choices and param.kind == "text" else _ANNOTATIONS[param.kind]
    if param.choices and param.kind in ("integer", "number"):
        annotation += f" | Literal{param.choices}"
    default = param.default
    if default is not None and param.kind in ("integer", "integers", "size"):
        default = tuple(map(int, default)) if isinstance(default, list) else int(default)
    if param.name == "decoder":
        annotation += " | Callable[..., object]"
    return _keyword(param.name, "DTypeLike" if param.name == "dtype" else annotation, param.required, default)


def _signature(ports: list[Port], params: list[Param]) -> inspect.Signature:
    """A model stands first, as in C++, and so does the first parameter of an op without inputs."""
    parameters = [_port_parameter(port) for port in ports]
    for param in params:
        leads = param.required and (param.kind == "model" or (not ports and param is params[0]))
        parameter = _param_parameter(param)
        parameters.append(parameter.replace(kind=inspect.Parameter.POSITIONAL_OR_KEYWORD) if leads else parameter)
    return inspect.Signature(sorted(parameters, key=lambda each: each.kind), return_annotation=_Code("Value"))


def _docstring(doc: str, ports: list[Port], params: list[Param]) -> str:
    notes = [("operands" if port.name == "in" else _spelled(port.name), port.doc) for port in ports]
    notes += [(_spelled(param.name), param.doc) for param in params]
    lines = [textwrap.fill(f"{name}: {note}", 100, subsequent_indent="    ") for name, note in notes if note]
    return "\n".join([textwrap.fill(doc, 100), "", *lines]).strip()


def _at_port(port: str, given: Any) -> Iterator[tuple[str, Operand]]:
    if isinstance(given, Mapping):
        yield from ((f"{port}.{key}", operand) for key, operand in given.items())
    elif port != "in" and isinstance(given, list | tuple) and any(isinstance(entry, Value) for entry in given):
        yield from ((port, operand) for operand in given)
    elif given is not None or port == "in":
        yield port, given


def _taking_a_file(constant: Callable[..., Value]) -> Callable[..., Value]:
    @functools.wraps(constant)
    def function(*values: Any, file: Path | None = None, **keywords: Any) -> Value:
        if file is None:
            return constant(*values, **keywords)
        if values or "value" in keywords:
            raise UsageError("constant: it has both a 'value' and a 'file'; remove one")
        array = np.load(file)
        return constant(array, **{"dtype": array.dtype, **keywords}) if keywords else value_of(array)

    value, *others = inspect.signature(constant).parameters.values()
    parameters = [value.replace(default=_Code("...")), *others, _keyword("file", "Path", False)]
    function.__signature__ = inspect.signature(constant).replace(parameters=parameters)  # type: ignore[attr-defined]
    return function


def names() -> list[str]:
    return sorted({*_core.op_names(), *_SHADOWABLE})


@functools.cache
def function_for(name: str) -> Callable[..., Any]:
    if name in _SHADOWABLE and name not in _core.op_names():
        return _SHADOWABLE[name]
    if name == "ray":
        raise AttributeError("module 'skerry' has no attribute 'ray' until you import skerry.ray")
    try:
        doc, port_rows, param_rows, promotes = _core.describe(name)
    except UsageError as error:
        raise AttributeError(f"module 'skerry' has no attribute '{name}': {error}") from None
    if name.removeprefix("skerry:") not in _core.op_names():
        raise AttributeError(f"module 'skerry' has no attribute '{name}'")
    ports, params = [Port(*row) for row in port_rows], [Param(*row) for row in param_rows]
    signature = _signature(ports, params)
    leading = [each.name for each in signature.parameters.values() if each.kind == each.POSITIONAL_OR_KEYWORD]
    op, keys = _core.lasting_name(name), {_spelled(param.name): param.name for param in params}

    # What is unknown or missing is left for C++ to refuse, with the same messages as in a pipeline file.
    def function(*values: Any, **keywords: Any) -> Value:
        for key in leading:
            if key not in keywords and values:
                keywords[key], values = values[0], values[1:]
        operands = [pair for value in values for pair in _at_port("in", value)]
        for port in ports:
            if port.name != "in":
                operands += _at_port(port.name, keywords.pop(_spelled(port.name), None))
        # The ops of 0.1 go on taking every number as a float.
        if promotes and op.startswith("skerry:"):
            operands = [(port, numpy_value_of(operand)) for port, operand in operands]
        return step(op, operands, {keys.get(key, key): value for key, value in keywords.items()})

    function.__name__ = function.__qualname__ = name
    function.__module__ = "skerry"
    function.__doc__ = _docstring(doc, ports, params)
    function.__signature__ = signature  # type: ignore[attr-defined]
    if name == "constant":
        return _taking_a_file(function)
    return taking_functions(function, function_for) if name == "detect" else function


def load_plugin(path: Path) -> None:
    """Loads a library of ops, kernels or backends. Its ops are then functions of this module.

    One of them may shadow a built-in op that is newer than 0.1, which is then `getattr(skerry, "skerry:NAME")`.
    """
    _core.load_plugin(path_of(path))
    function_for.cache_clear()


def write_stubs(path: str) -> None:
    text = _STUB_HEAD
    for name in _core.op_names():
        function = function_for(name)
        doc = textwrap.indent(f'r"""{function.__doc__}\n"""', "    ")
        text += f"\ndef {name}{inspect.signature(function)}:\n{doc}\n"
    with open(path, "w") as file:
        file.write(text)
