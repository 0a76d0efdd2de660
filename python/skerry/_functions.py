"""Python functions as ops."""

import functools
import sys
import uuid
import weakref
from collections.abc import Callable, Sequence
from typing import Any, overload

from . import _core
from ._data import from_data, to_data
from ._errors import Error, Failures, UsageError
from ._graph import Operand, Value, step
from ._types import ANY_SIZE, Type, core_type

Function = Callable[..., Any]
OpFunction = Callable[..., Value]

_uses: weakref.WeakValueDictionary[str, "Use"] = weakref.WeakValueDictionary()


class Use:
    """One step that calls a function. It lives as long as a value or a pipeline needs it."""

    def __init__(self, key: str, function: Function, returns: Type | None, keywords: dict[str, object]) -> None:
        self.key, self.function, self.returns, self.keywords = key, function, returns, keywords
        self.name: str = getattr(function, "__name__", type(function).__name__)
        self.failures = Failures()
        _uses[key] = self

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickle finds a function by its name, and a decorated function's name leads to its wrapper.
        named: Any = sys.modules.get(getattr(self.function, "__module__", ""))
        for part in getattr(self.function, "__qualname__", "").split("."):
            named = getattr(named, part, None)
        decorated = getattr(named, "__wrapped__", None) is self.function
        return _restore, (self.key, named if decorated else self.function, decorated, self.returns, self.keywords)


def _restore(key: str, function: Any, decorated: bool, returns: Type | None, keywords: dict[str, object]) -> Use:
    return _uses.get(key) or Use(key, function.__wrapped__ if decorated else function, returns, keywords)


def _output_type(key: str, inputs: list[_core.Type]) -> _core.Type:
    if (returns := _uses[key].returns) is not None:
        return core_type(returns)
    if inputs[0].kind != "image":
        return inputs[0]
    image = inputs[0].with_size(ANY_SIZE, ANY_SIZE)
    return _core.Type.list_of(image) if inputs[0].is_list else image


def _argument(data: _core.Data, kind: _core.Type) -> Any:
    return from_data(data, lambda: kind.kind == "region", writable=False)


def _checked(returned: object, wanted: _core.Type, name: str) -> _core.Data:
    cure = "say what it returns, as in @skerry.op(returns=skerry.Type.regions())"
    try:
        # The function may fill the same array again, while later steps still read it.
        data = to_data(returned, wanted, copy=True)
    except (Error, TypeError, ValueError, KeyError) as error:
        raise Error(f"{name} must return {wanted}, but {error}; {cure}") from None
    for entry in data.entries() if wanted.is_list else [data]:
        if entry.kind != "unknown" and not wanted.entry().admits(entry.type()):
            raise Error(f"{name} returned {data.type()}, not {wanted}; {cure}")
    return data


def _run(
    stateful: bool, key: str, inputs: list[_core.Data], types: list[_core.Type], wanted: _core.Type, state: _core.Data
) -> tuple[_core.Data, _core.Data]:
    use = _uses[key]
    keywords = use.keywords
    if stateful:
        state = state if state.kind == "object" else _core.Data.of_object({})
        keywords = {**keywords, "state": state.object()}
    try:
        returned = use.function(*map(_argument, inputs, types), **keywords)
    except BaseException as exception:
        raise Error(use.failures.message_for(use.name, exception)) from None
    return _checked(returned, wanted, use.name), state


_OPS = {False: "python", True: "python_with_state"}
for _stateful, _name in _OPS.items():
    _core.define_python_op(_name, _stateful, True, _output_type, functools.partial(_run, _stateful))
_core.define_python_op("skerry:python_for_each", False, False, _output_type, functools.partial(_run, False))


def _step_of(
    op: str, function: Function, returns: Type | None, values: Sequence[Operand], keywords: dict[str, object]
) -> Value:
    use = Use(uuid.uuid4().hex, function, returns, keywords)
    made = step(op, [("in", value) for value in values], {"function": use.key})
    return Value(made._core, {**made._needs, use.key: use})


def step_for_each(function: Function, returns: Type, values: Sequence[Operand]) -> Value:
    """A step that calls the function once for each entry of a list."""
    return _step_of("skerry:python_for_each", function, returns, values, {})


@overload
def op(function: Function, /, *, returns: Type | None = None, stateful: bool = False) -> OpFunction: ...
@overload
def op(*, returns: Type | None = None, stateful: bool = False) -> Callable[[Function], OpFunction]: ...
def op(function: Function | None = None, /, *, returns: Type | None = None, stateful: bool = False) -> Any:
    """Makes an op of a function. The op takes values, and hands its keywords on to the function.

    The function gets read-only arrays, video as BGR, and lists whole. It returns what `returns` says, by default the
    type of its first input, or None to skip the steps after it. It may run for several frames at once, unless it is
    `stateful`: then it runs in frame order, and gets the keyword `state`, a dict of each feed's own.
    """
    if function is None:
        return functools.partial(op, returns=returns, stateful=stateful)
    if returns is not None:
        core_type(returns)

    @functools.wraps(function, updated=())
    def make_step(*values: Operand, **keywords: object) -> Value:
        if any(isinstance(given, Value) for given in keywords.values()):
            raise UsageError("a Python op takes values by position only; its keywords are the same for every frame")
        return _step_of(_OPS[bool(stateful)], function, returns, values, keywords)

    make_step._function = function  # type: ignore[attr-defined]
    return make_step
