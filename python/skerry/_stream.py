"""Frames on their way through a pipeline, and the end of the process while some still are."""

import atexit
import contextlib
import functools
import logging
import os
import sys
import time
import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self

from . import _core
from ._errors import Error
from ._files import Files
from ._forks import lacks_threads, need_threads
from ._result import Result
from ._sources import OpenSource

if TYPE_CHECKING:
    from ._pipeline import Pipeline

Feed = Sequence[OpenSource | None]
# Python looks for Ctrl-C only between calls, so no call waits longer than this many milliseconds.
_PATIENCE = 50


def _input_types(feeds: Sequence[Feed], feed: int) -> list[_core.Type]:
    return [source.core.type() if source else _core.Type() for source in feeds[feed]]


def _abandon(core: _core.Stream, files: Files | None) -> None:
    if lacks_threads():
        return
    core.stop()
    if files:
        files.finish()


class Stream:
    """Gives each feed's results in frame order. It closes at its end, when it raises, and when it is dropped."""

    def __init__(
        self, core: _core.Stream, pipeline: "Pipeline", feeds: Sequence[Feed], files: Files | None, keep_going: bool
    ) -> None:
        self._core, self._pipeline, self._files, self._keep_going = core, pipeline, files, keep_going
        self._input_types = functools.partial(_input_types, feeds)
        self._abandon = weakref.finalize(self, _abandon, core, files)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Result:
        need_threads()
        core, ended = None, False
        while core is None and not ended:
            core, ended = self._core.pull(_PATIENCE)
            for note in _core.take_notes():
                logging.getLogger("skerry").warning(note)
        if core is None:
            self.close()
            raise StopIteration
        result = Result(core, self._pipeline, self._input_types)
        try:
            core.check()
        except Error as error:
            result.error = self._pipeline._explained(error.with_traceback(None))
        try:
            if self._files:
                self._files.write(core, result.feed, failed=result.error is not None)
            if result.error is not None and not (self._keep_going and isinstance(result.error, Exception)):
                result.error.add_note(f"in frame {result.frame} of {result.source}")
                # From here, it would pass for the stream's end.
                if isinstance(result.error, StopIteration):
                    raise RuntimeError("a Python op raised StopIteration") from result.error
                raise result.error
        except BaseException:
            with contextlib.suppress(Error):
                self.close()
            raise
        return result

    def close(self) -> None:
        """Abandons the frames in flight, and completes the files with those that were given. Any thread may call it."""
        self._abandon()
        while not lacks_threads() and not self._core.wait_for_end(_PATIENCE):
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
