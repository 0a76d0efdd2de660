"""The files that a stream writes."""

import contextlib
import itertools
import os
import threading
from collections.abc import Callable, Mapping, Sequence

from . import _core
from ._errors import UsageError, index_of
from ._model import Path
from ._sources import OpenSource


def _is_series(path: str) -> bool:
    return any(field in path for field in ("{frame}", "{index}", "{id}"))


def _is_pattern(path: str) -> bool:
    return "{source}" in path or _is_series(path)


def _claim(taken: set[str], path: str) -> None:
    if os.path.realpath(path) in taken:
        raise UsageError(f"{path}: the stream reads or writes this file already; choose another name")
    taken.add(os.path.realpath(path))


def _guard(taken: set[str], pattern: str) -> Callable[[str], None]:
    """Two series that collide do so at their first file, so memory need not grow with the others."""
    opened = itertools.count()

    def before_open(path: str) -> None:
        if next(opened) == 0 or not _is_series(pattern):
            _claim(taken, path)

    return before_open


class Files:
    def __init__(
        self,
        save: Mapping[str, Path],
        results: Path | None,
        outputs: Sequence[str],
        feeds: Sequence[Sequence[OpenSource]],
        threads: int,
    ) -> None:
        self._save = {output: os.fspath(path) for output, path in save.items()}
        self._feeds, self._threads = feeds, threads
        for output, path in self._save.items():
            index_of(output, outputs, "the output to save")
            if len(feeds) > 1 and "{source}" not in path:
                raise UsageError(f"{path}: {len(feeds)} feeds would share this file; put {{source}} in its name")
        self._taken = {os.path.realpath(source.path) for feed in feeds for source in feed if source.path}
        for path in self._save.values():
            if not _is_pattern(path):
                _claim(self._taken, path)
        if results is not None:
            _claim(self._taken, os.fspath(results))
        self._results = None if results is None else _core.Sink.save_results(os.fspath(results))
        self._sinks: dict[int, list[_core.Sink]] = {}
        self._finished = False
        # Another thread may close the stream during a write.
        self._lock = threading.RLock()

    def _open(self, feed: Sequence[OpenSource]) -> list[_core.Sink]:
        leader = next((source for source in feed if not source.single), feed[0])
        return [
            _core.Sink.save(
                output, path, leader.core, self._threads, _guard(self._taken, path) if _is_pattern(path) else None
            )
            for output, path in self._save.items()
        ]

    def write(self, result: _core.Result, feed: int, failed: bool) -> None:
        with self._lock:
            if self._finished:
                return
            if self._results:
                self._results.write(result)
            # The rate of a camera or a URL is known only with its first frame.
            if feed not in self._sinks and not failed:
                self._sinks[feed] = self._open(self._feeds[feed])
            for sink in self._sinks.get(feed, ()):
                sink.write(result)

    def finish(self) -> None:
        """One file that fails does not keep the others from being completed."""
        with self._lock, contextlib.ExitStack() as finishing:
            sinks = [self._results, *(sink for sinks in self._sinks.values() for sink in sinks)]
            self._results, self._sinks, self._finished = None, {}, True
            for sink in filter(None, sinks):
                finishing.callback(sink.finish)
