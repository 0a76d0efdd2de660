"""Skerry's exceptions, and the way that Python's own take through C++."""

import itertools
import re
import weakref
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from . import _core


class Error(Exception):
    """Something went wrong while reading, running or writing. The attributes that do not apply are None."""

    step: str | None = None
    """The name of the step."""
    file: str | None = None
    line: int | None = None
    """The pipeline file, and the line in it."""
    column: int | None = None
    """The column, for an error in an expression."""
    source: str | None = None
    """The source, named as in results."""


class UsageError(Error, ValueError):
    """The graph, the pipeline file or an option is wrong, so running it again cannot help."""


_core.raise_errors_as(Error, UsageError)


def index_of(choice: object, choices: Sequence[object], what: str) -> int:
    if choice not in choices:
        raise UsageError(f"{what} cannot be {choice!r}; the choices are {', '.join(map(repr, choices))}")
    return choices.index(choice)


@dataclass
class _Parcel:
    exception: BaseException | None


_numbers = itertools.count(1)
_parcels: weakref.WeakValueDictionary[int, _Parcel] = weakref.WeakValueDictionary()


class Failures:
    """The exceptions of one user's function. C++ passes on messages only, so each gets a number that leads back."""

    def __init__(self) -> None:
        # Those of abandoned frames are never collected.
        self._kept: deque[_Parcel] = deque(maxlen=256)

    def message_for(self, function: str, exception: BaseException) -> str:
        number, parcel = next(_numbers), _Parcel(exception)
        _parcels[number] = parcel
        self._kept.append(parcel)
        return f"{function} raised {type(exception).__name__}: {exception} (exception {number})"


def original(error: Error) -> BaseException:
    """The exception of the user's function that is behind this error, or else the error."""
    found = re.search(r" \(exception (\d+)\)$", str(error))
    parcel = _parcels.pop(int(found[1]), None) if found else None
    if parcel is None or parcel.exception is None:
        return error
    exception, parcel.exception = parcel.exception, None
    return exception
