"""Frames on their way through a pipeline."""

import contextlib
import operator
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Self

from . import _core
from ._errors import Error, original
from ._forks import need_threads
from ._result import Result
from ._running import PATIENCE, Running, log_notes
from ._sources import StreamSource

if TYPE_CHECKING:
    from ._pipeline import Pipeline

Feed = Sequence[StreamSource]
# The files of this many feeds stay open once they have been tried. More are left for the job to open in turn.
_FEW_FEEDS = 16


class Stream(Running):
    """Gives each feed's results in frame order. It closes at its end, when it raises, and when it is dropped."""

    _job: _core.Job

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
        job = _core.Job(pipeline._core, [[source.core for source in feed] for feed in made], options)
        super().__init__(job, keep_going=keep_going)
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

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Result:
        need_threads()
        core, ended = None, False
        while core is None and not ended:
            self._hear_of_sinks()
            core, ended = self._job.pull(PATIENCE)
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
