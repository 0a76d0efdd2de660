"""Expressions, as a pipeline file has them."""

from collections.abc import Mapping, Sequence

from . import _core
from ._graph import Operand, Value, needs_of, numpy_value_of
from ._model import Model
from ._paths import Path, path_of


def expr(
    text: str,
    /,
    *,
    imports: Path | Sequence[Path] = (),
    paths: Mapping[str, Path] | None = None,
    **names: "Operand | Model",
) -> Value:
    """Builds what a step's `expr` does in a pipeline file, over the values and models that are given by name.

    `imports` are recipes and files whose functions it may call, and `paths` the files of their models.
    """
    models = {name: given._core for name, given in names.items() if isinstance(given, Model)}
    values = {name: numpy_value_of(given) for name, given in names.items() if not isinstance(given, Model)}
    files = [path_of(file) for file in (imports if isinstance(imports, list | tuple) else [imports])]  # type: ignore[arg-type]
    where = {name: path_of(path) for name, path in (paths or {}).items()}
    core = _core.expr(text, {name: value._core for name, value in values.items()}, files, where, models)
    return Value(core, needs_of(values.values()))
