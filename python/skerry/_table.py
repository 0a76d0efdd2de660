"""Results as a table."""

from collections.abc import Iterable
from typing import Any

from . import _core
from ._result import Result


def table(results: Result | Iterable[Result]) -> dict[str, list[Any]]:
    """The rows that a .csv of these results would have, as a list for each column. `pandas.DataFrame` takes it.

    It reads a stream to its end. An empty cell is None, and text is as it is, with no escape for spreadsheets.
    """
    rows = _core.Table()
    for result in [results] if isinstance(results, Result) else results:
        if not isinstance(result, Result):
            raise TypeError(f"table takes the results of a stream or a call, and was given a {type(result).__name__}")
        rows.add(result._core)
    return rows.columns()
