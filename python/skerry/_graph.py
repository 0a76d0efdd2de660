"""Values, and the steps that make one from others."""

import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._data import UNKNOWN, as_array, tensor_data
from ._model import params_of
from ._types import Type, core_type

if TYPE_CHECKING:
    from ._functions import Use

Operand: TypeAlias = "Value | float | Sequence[float] | NDArray[Any]"
# The Python ops that a pipeline needs, by their keys. C++ holds the keys alone.
Uses: TypeAlias = Mapping[str, "Use"]
# The same for a value, with the cycles that it depends on, since those may gain ops after it was made.
Needs: TypeAlias = Mapping[object, "Use | _Cycle"]


class _Cycle:
    """Stands for the Python ops behind the value that closes a `feedback`."""

    def __init__(self) -> None:
        self.needs: Needs = {}


def _operator(op: str, reflected: bool = False, **params: str) -> Callable[["Value", Operand], "Value"]:
    def apply(value: "Value", other: Operand) -> "Value":
        return step(op, [("in", each) for each in ((other, value) if reflected else (value, other))], params)

    return apply


class Value:
    """A step of a graph. Ops and operators make new values from it, and nothing is computed until a pipeline runs."""

    def __init__(self, core: _core.Value, needs: Needs) -> None:
        self._core = core
        self._needs = needs

    def named(self, name: str) -> "Value":
        """The same step under a name for results and messages. Use the returned value from there on."""
        return Value(self._core.named(name), self._needs)

    def on(self, backend: str) -> "Value":
        """The same step, pinned to a backend."""
        return Value(self._core.on(backend), self._needs)

    def in_island(self, tag: str) -> "Value":
        """The same step, in the island of this tag."""
        return Value(self._core.in_island(tag), self._needs)

    def __getitem__(self, name: str | int) -> "Value":
        """One of several outputs: a model's, or a channel of `split`."""
        if not isinstance(name, str | int):
            raise TypeError("a value is indexed by the name of an output; for a part of an image, use skerry.crop")
        return step("field", [("in", self)], {"name": str(name)})

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __and__, __rand__ = _operator("bitwise_and"), _operator("bitwise_and", True)
    __or__, __ror__ = _operator("bitwise_or"), _operator("bitwise_or", True)
    __xor__, __rxor__ = _operator("bitwise_xor"), _operator("bitwise_xor", True)
    __lt__, __le__ = _operator("compare", relation="lt"), _operator("compare", relation="le")
    __gt__, __ge__ = _operator("compare", relation="gt"), _operator("compare", relation="ge")
    # Makes `array * value` one step, not one for each element.
    __array_ufunc__ = None

    def __neg__(self) -> "Value":
        return 0 - self

    def __abs__(self) -> "Value":
        return step("abs", [("in", self)], {})

    def __invert__(self) -> "Value":
        return step("bitwise_not", [("in", self)], {})

    def __bool__(self) -> NoReturn:
        raise TypeError("a value has no truth until the pipeline runs; use &, |, ~ or skerry.select")

    def __iter__(self) -> NoReturn:
        raise TypeError("a value cannot be unpacked; pick each output, as in value[0] or value['name']")

    def __repr__(self) -> str:
        return " ".join(filter(None, ["<Value", self._core.name, f"({self._core.type})>"]))


def input(name: str, type: Type | None = None) -> Value:
    """An input of a pipeline. Without a type it takes whatever comes, and type errors wait until then."""
    return Value(_core.input(name, UNKNOWN if type is None else core_type(type)), {})


def keys_of(output: object) -> list[object]:
    """What an output, or its name, is looked up by."""
    return [output._core.identity, output._core.name] if isinstance(output, Value) else [output]


def needs_of(values: Iterable[Value]) -> Needs:
    return {key: need for value in values for key, need in value._needs.items()}


def uses_of(values: Iterable[Value]) -> Uses:
    found: dict[object, Use | _Cycle] = {}
    waiting = [needs_of(values)]
    while waiting:
        new = {key: need for key, need in waiting.pop().items() if key not in found}
        found |= new
        waiting += [need.needs for need in new.values() if isinstance(need, _Cycle)]
    return {need.key: need for need in found.values() if not isinstance(need, _Cycle)}


def value_of(operand: Operand) -> Value:
    if isinstance(operand, Value):
        return operand
    if isinstance(operand, list | tuple) and any(isinstance(entry, Value) for entry in operand):
        raise TypeError("give several values one by one, as in op(a, b) or op(*values)")
    try:
        array = as_array(operand, np.float64)
    except (TypeError, ValueError):
        raise TypeError(f"{operand!r} is no value, number or array; give an op's parameters by keyword") from None
    return Value(_core.constant(tensor_data(array)), {})


def numpy_value_of(operand: Operand) -> Value:
    """As `value_of`, but integers and booleans keep their kind, as they do in NumPy."""
    plain = isinstance(operand, numbers.Real | list | tuple) and np.asarray(operand).dtype.kind in "bi"
    return value_of(np.asarray(operand) if plain else operand)


def step(op: str, operands: Sequence[tuple[str, Operand]], params: Mapping[str, object]) -> Value:
    values = [(port, value_of(operand)) for port, operand in operands]
    core = _core.step(op, [(port, value._core) for port, value in values], params_of(params))
    return Value(core, needs_of(value for _, value in values))


def feedback(initial: "Operand | None" = None) -> Value:
    """The last frame's value of a step that is still to be built from this one. Give both to `close_cycle`.

    It is skipped if that value was. The first frame gets `initial`, or else is skipped.
    """
    convert = numpy_value_of if isinstance(initial, bool) else value_of
    first, cycle = None if initial is None else convert(initial), _Cycle()
    if first is None:
        return Value(_core.feedback(None), {cycle: cycle})
    return Value(_core.feedback(first._core), {**first._needs, cycle: cycle})


def close_cycle(previous: Value, next: Value) -> None:
    """Makes `previous`, which is from `feedback`, stand for what `next` was on the last frame."""
    if not (isinstance(previous, Value) and isinstance(next, Value)):
        raise TypeError("close_cycle takes two values: one from skerry.feedback, and the step that it stands for")
    _core.close_cycle(previous._core, next._core)
    # Those before it are the cycles of its `initial`.
    *_, cycle = (need for need in previous._needs.values() if isinstance(need, _Cycle))
    cycle.needs = next._needs
