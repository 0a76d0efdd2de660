"""A pipeline behind the web page and the routes of `skerry serve`."""

import atexit
import contextlib
import math
import threading
import time
import weakref
from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import _core
from ._data import to_data
from ._errors import Error, original
from ._forks import need_threads
from ._graph import Uses
from ._running import PATIENCE, Running, log_notes
from ._sources import Source, StreamSource, is_path, is_single

if TYPE_CHECKING:
    from ._pipeline import Pipeline

# Python's own sources of frames, each with what it reads.
Pushed = list[tuple[object, StreamSource]]


def _is_constant(source: Source) -> bool:
    return not is_path(source.origin) and is_single(source.origin)


def _source_of(given: object) -> Source:
    """A bare URL is waited for, as the program's server does."""
    return given if isinstance(given, Source) else Source(given, reconnect="always")


class _Feeds:
    """The feeds for one pipeline. An iterable or a function that is in `running` goes on from where it is."""

    def __init__(self, pipeline: "Pipeline", given: Sequence[object], running: Pushed) -> None:
        self.given = given
        self.pushed: Pushed = []
        self.new: list[StreamSource] = []
        self._unclaimed = [*running]
        self.cores = [self._feed(pipeline, feed) for feed in given]

    def _feed(self, pipeline: "Pipeline", feed: object) -> tuple[str, list[_core.Source]]:
        sources = [_source_of(each) for each in pipeline._sources_in(feed)]
        has_frames = not all(map(_is_constant, sources))
        names = (each.name for each in sources if is_path(each.origin) and each.name != Source.name)
        pairs = zip(sources, pipeline._declared, strict=True)
        return next(names, ""), [self._core_of(source, wanted, has_frames) for source, wanted in pairs]

    def _core_of(self, source: Source, wanted: _core.Type, has_frames: bool) -> _core.Source:
        if source.origin is None:
            return _core.Source()
        # A constant may change under a running feed, and the pictures that are sent get it too.
        if has_frames and _is_constant(source):
            return _core.Source.constant(to_data(source.origin, wanted, True))
        for place, (origin, made) in enumerate(self._unclaimed):
            if origin is source.origin:
                self.pushed.append(self._unclaimed.pop(place))
                return made.core
        # The newest frame is drawn long after its result, so it is copied as it would be for a file.
        made = StreamSource(source, wanted, writes_files=True)
        self.new.append(made)
        if not made.is_path:
            self.pushed.append((source.origin, made))
        return made.core

    def try_opening(self) -> None:
        for source in self.new:
            if source.is_path:
                source.core.try_opening(None)

    def start(self) -> None:
        self._unclaimed = []
        for source in self.new:
            source.start()


class Server(Running):
    """Runs by itself until it is closed or dropped. Any thread may use it."""

    port: int
    _job: _core.Server

    def __init__(
        self, pipeline: "Pipeline", feeds: Sequence[object], job: _core.JobOptions, options: _core.ServerOptions
    ) -> None:
        self._feeds = _Feeds(pipeline, feeds, [])
        self._feeds.try_opening()
        # The frames that are in flight at a reload still call the Python ops of the pipeline before.
        self._uses: deque[Uses] = deque([pipeline._uses], maxlen=4)
        self._reloading = threading.Lock()
        super().__init__(_core.Server(pipeline._core, self._feeds.cores, job, options), keep_going=True)
        _servers.add(self)
        self.port = self._job.port
        self._feeds.start()

    def reload(self, pipeline: "Pipeline", *feeds: object) -> None:
        """Changes to another pipeline and, if any are given, to other feeds. If it raises, all goes on as it was.

        A feed that is still the same stays connected, and keeps the state of the steps that still fit.
        """
        need_threads()
        with self._reloading:
            made = _Feeds(pipeline, feeds or self._feeds.given, self._feeds.pushed)
            if feeds:
                made.try_opening()
            try:
                self._job.reload(pipeline._core, made.cores, pipeline._files)
            except Error as error:
                raise original(error) from None
            self._uses.append(pipeline._uses)
            self._feeds = made
            made.start()

    def stats(self) -> dict[str, Any]:
        """Counts and times so far, with the keys of the program's `--stats`. It keeps its last once it is closed."""
        self._log_news()
        return super().stats()

    def wait(self, timeout: float | None = None) -> bool:
        """Waits until it is closed, and logs what goes wrong meanwhile. It gives False if the seconds ran out first."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while True:
            self._log_news()
            left = deadline - time.monotonic()
            if self._job.wait(math.ceil(min(max(left * 1000, 0), PATIENCE))):
                self.close()
                return True
            if left <= 0:
                return False

    def _log_news(self) -> None:
        need_threads()
        self._hear_of_sinks()
        log_notes()


_servers: weakref.WeakSet[Server] = weakref.WeakSet()


@atexit.register
def _finish_servers() -> None:
    """It runs before Python ops are refused, which would fill the results of a job that runs by itself with errors."""
    with contextlib.ExitStack() as stack:
        for server in list(_servers):
            stack.callback(server._finalizer)
