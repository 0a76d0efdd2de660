"""The files that a stream writes."""

import contextlib
import threading
from collections.abc import Mapping, Sequence

from . import _core
from ._errors import UsageError, index_of
from ._paths import Path, path_of
from ._sources import OpenSource


class Files:
    def __init__(
        self,
        save: Mapping[str, Path],
        results: Path | None,
        outputs: Sequence[str],
        pipeline_paths: Sequence[str],
        feeds: Sequence[Sequence[OpenSource]],
        threads: int,
    ) -> None:
        self._save = {output: path_of(path) for output, path in save.items()}
        self._feeds, self._threads = feeds, threads
        self._claims = _core.Claims()
        for path in pipeline_paths:
            self._claims.protect(path, "a file of the pipeline")
        for path in [source.path for feed in feeds for source in feed if source.path]:
            self._claims.protect(path, "an input")
        for output, path in self._save.items():
            index_of(output, outputs, "the output to save")
            if len(feeds) > 1 and "{source}" not in path:
                raise UsageError(f"{path}: {len(feeds)} feeds would share this file; put {{source}} in its name")
            self._claims.claim_saved(output, path)
        if results is not None:
            self._claims.claim_no_picture(path_of(results), "results")
        self._results = None if results is None else _core.Sink.save_results(path_of(results))
        self._sinks: dict[int, list[_core.Sink]] = {}
        self._finished = False
        # Another thread may close the stream during a write.
        self._lock = threading.RLock()

    def _open(self, feed: Sequence[OpenSource]) -> list[_core.Sink]:
        leader = next((source for source in feed if not source.single), feed[0])
        return [
            _core.Sink.save(output, path, leader.core, self._threads, self._claims)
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
