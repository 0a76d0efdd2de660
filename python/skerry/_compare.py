"""What a shortcut gains and costs, and int8 models where they pay."""

import json
import operator
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from . import _core
from ._data import to_data
from ._errors import Error, UsageError, original
from ._forks import need_threads
from ._paths import Path, path_of
from ._pipeline import Pipeline, changes_of, load
from ._running import log_notes
from ._sources import Source, StreamSource, is_single


def _source(given: object, wanted: _core.Type) -> _core.Source:
    origin = given.origin if isinstance(given, Source) else given
    if origin is None or isinstance(origin, str | bytes | os.PathLike):
        return StreamSource(given, wanted, writes_files=False).core
    if not is_single(origin):
        raise UsageError(
            "frames from Python cannot be read a second time; save them as a video or a .npy, and give that"
        )
    return _core.Source.constant(to_data(origin, wanted, True))


def _feeds(pipeline: Pipeline, feeds: Sequence[object]) -> list[list[_core.Source]]:
    return [list(map(_source, pipeline._sources_in(feed), pipeline._declared)) for feed in feeds]


def compare_pipelines(
    pipeline: Pipeline | Path,
    other: Pipeline | Path,
    /,
    *feeds: object,
    other_feeds: Sequence[object] | None = None,
    score: float = 0,
    omit: str | Sequence[str] = (),
) -> dict[str, Any]:
    """Runs both on the feeds, and gives what `skerry compare --format json` prints, such as `speedup` and `agreement`.

    A feed is as for `Pipeline.stream`, but its frames must come from files. Processor time is the whole process's, so
    keep other threads idle meanwhile.
    other_feeds: The same inputs as `other` should read them, as in [Source(path, sample_rate=2)].
    score: Regions and classes that score less do not count.
    omit: Outputs that are neither computed nor compared.
    """
    need_threads()
    if other_feeds is not None and not isinstance(other_feeds, list | tuple):
        raise UsageError("other_feeds takes a list, with an entry for each feed")
    first, second = (each if isinstance(each, Pipeline) else load(each) for each in (pipeline, other))
    sources = _feeds(first, feeds), _feeds(second, feeds if other_feeds is None else other_feeds)
    names = [omit] if isinstance(omit, str) else list(omit)
    try:
        text = _core.compare(first._core, sources[0], second._core, sources[1], float(score), names)
    except Error as error:
        raise original(error) from None
    finally:
        log_notes()
    report: dict[str, Any] = json.loads(text)
    return report


def quantize(
    path: Path,
    /,
    *feeds: object,
    output: Path,
    settings: Mapping[str, object] | None = None,
    precision: Literal["f32", "auto"] | None = None,
    threads: int = 0,
    agreement: float = 0.95,
    speedup: float = 1.15,
    score: float = 0.5,
) -> dict[str, Any]:
    """Makes a pipeline file's models int8 where that is faster and agrees on other frames. It needs `skerry[quantize]`.

    It gives what `skerry quantize --format json` prints: the new `pipeline` file, and the decisions for the `models`.
    output: The folder for the models, and for a pipeline file of the same name.
    settings, precision: As for `load`. The new file has these changes in it.
    agreement: The least that each output must keep.
    speedup: How many times as fast a model must be.
    score: As for `compare_pipelines`.
    """
    need_threads()
    sources = _feeds(load(path, settings=settings, precision=precision), feeds)
    loading = changes_of(settings), precision or "", operator.index(threads)
    limits = float(agreement), float(speedup), float(score)
    python = os.environ.get("SKERRY_PYTHON") or sys.executable
    report: dict[str, Any] = json.loads(
        _core.quantize(path_of(path), sources, path_of(output), *loading, *limits, python)
    )
    return report
