"""Frames on their way through a pipeline, and the end of the process while some still are."""

import atexit
import contextlib
import json
import logging
import operator
import os
import sys
import time
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

from . import _core
from ._errors import Error, original
from ._forks import lacks_threads, need_threads
from ._result import Result
from ._sources import StreamSource

if TYPE_CHECKING:
    from ._pipeline import Pipeline

Feed = Sequence[StreamSource]
# Python looks for Ctrl-C only between calls, so no call waits longer than this many milliseconds.
_PATIENCE = 50
# The files of this many feeds stay open once they have been tried. More are left for the job to open in turn.
_FEW_FEEDS = 16
_log = logging.getLogger("skerry")


def log_notes() -> None:
    for note in _core.take_notes():
        _log.warning(note)


def _finish(job: _core.Job, unraised: list[Error]) -> None:
    """Stops the job, and raises the first failure of its files, so that none that is incomplete goes unnoticed."""
    if lacks_threads():
        return
    job.stop()
    while not job.wait_for_files(_PATIENCE):
        pass
    log_notes()
    failures, unraised[:] = unraised + job.take_sink_failures(), []
    for failure in failures[1:]:
        _log.warning(str(failure))
    if failures:
        raise failures[0]


class Stream:
    """Gives each feed's results in frame order. It closes at its end, when it raises, and when it is dropped."""

    def __init__(
        self,
        pipeline: "Pipeline",
        feeds: Sequence[object],
        make_feed: Callable[[object], Feed],
        options: _core.JobOptions,
        keep_going: bool,
    ) -> None:
        self._pipeline, self._make_feed, self._keep_going = pipeline, make_feed, keep_going
        # Clips are copied only from a file that the job has opened itself.
        stay_open = 0 < len(feeds) <= _FEW_FEEDS and not options.has_clips
        threads = pipeline._core.codec_threads(len(feeds)) if stay_open else None
        made = [self._feed(feed, threads) for feed in feeds]
        self._job = _core.Job(pipeline._core, [[source.core for source in feed] for feed in made], options)
        self._unraised: list[Error] = []
        self._finalizer = weakref.finalize(self, _finish, self._job, self._unraised)
        # The stream alone keeps Python's sources alive.
        self._feeds: dict[int, Feed] = {}
        for number, feed in enumerate(made):
            self._start(number, feed)

    def _feed(self, given: object, threads: int | None) -> Feed:
        """Unless the stream keeps going, a file that does not open is an error of the call that names it."""
        feed = self._make_feed(given)
        for source in feed:
            if source.is_path and not self._keep_going:
                source.core.try_opening(threads)
        return feed

    def _start(self, number: int, feed: Feed) -> None:
        self._feeds[number] = feed
        for source in feed:
            source.start()

    def add(self, feed: object) -> int:
        """Starts another feed, and gives the number that its results have as `feed`. Any thread may call it."""
        need_threads()
        made = self._feed(feed, None)
        number = self._job.add([source.core for source in made])
        self._start(number, made)
        return number

    def remove(self, feed: int) -> None:
        """Ends the feed of this number. Its files are complete once its `state` in `stats()` is `ended`."""
        need_threads()
        self._job.remove(operator.index(feed))
        self._feeds.pop(feed, None)

    def stats(self) -> dict[str, Any]:
        """Counts and times so far, with the keys of the program's `--stats`. A closed stream keeps its last."""
        need_threads()
        stats: dict[str, Any] = json.loads(self._job.stats())
        return stats

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Result:
        need_threads()
        core, ended = None, False
        while core is None and not ended:
            self._hear_of_sinks()
            core, ended = self._job.pull(_PATIENCE)
            log_notes()
        if core is None:
            self.close()
            raise StopIteration
        result = Result(core, self._pipeline, self._job.input_types)
        if error := core.error():
            result.error = original(error)
            if not (self._keep_going and isinstance(result.error, Exception)):
                with contextlib.suppress(Error):
                    self.close()
                result.error.add_note(f"in frame {result.frame} of {result.source}")
                # From here, it would pass for the stream's end.
                if isinstance(result.error, StopIteration):
                    raise RuntimeError("a Python op raised StopIteration") from result.error
                raise result.error
        return result

    def _hear_of_sinks(self) -> None:
        for failure in self._job.take_sink_failures():
            if self._keep_going or self._unraised:
                _log.warning(str(failure))
            if not self._unraised:
                self._unraised.append(failure)
        if self._unraised and not self._keep_going:
            self.close()

    def close(self) -> None:
        """Abandons the frames in flight, and completes the files with those that were given. Any thread may call it."""
        self._finalizer.detach()
        _finish(self._job, self._unraised)
        while not lacks_threads() and not self._job.wait_for_steps(_PATIENCE):
            pass

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


@atexit.register
def _wait_for_python_ops() -> None:
    """A worker that is inside Python when the interpreter goes would abort the process."""
    try:
        while not _core.end_callbacks():
            time.sleep(0.001)
    except KeyboardInterrupt:
        sys.stdout.flush()
        os._exit(130)
