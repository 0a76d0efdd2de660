"""What a stream and a server share: their notes, their end, and the end of the process while they still run."""

import atexit
import json
import logging
import os
import sys
import time
import weakref
from typing import Any, Self

from . import _core
from ._errors import Error
from ._forks import lacks_threads, need_threads

# Python looks for Ctrl-C only between calls, so no call waits longer than this many milliseconds.
PATIENCE = 50
_log = logging.getLogger("skerry")


def log_notes() -> None:
    for note in _core.take_notes():
        _log.warning(note)


def _finish(job: _core.Running, unraised: list[Error]) -> None:
    """Stops the job, and raises the first failure of its files, so that none that is incomplete goes unnoticed."""
    if lacks_threads():
        return
    job.stop()
    while not job.wait_for_files(PATIENCE):
        pass
    log_notes()
    failures, unraised[:] = unraised + job.take_sink_failures(), []
    for failure in failures[1:]:
        _log.warning(str(failure))
    if failures:
        raise failures[0]


class Running:
    """A job that closes when it is dropped."""

    def __init__(self, job: _core.Running, *, keep_going: bool) -> None:
        self._job, self._keep_going = job, keep_going
        self._unraised: list[Error] = []
        self._finalizer = weakref.finalize(self, _finish, job, self._unraised)

    def stats(self) -> dict[str, Any]:
        """Counts and times so far, with the keys of the program's `--stats`. It keeps its last once it is closed."""
        need_threads()
        stats: dict[str, Any] = json.loads(self._job.stats())
        return stats

    def _hear_of_sinks(self) -> None:
        for failure in self._job.take_sink_failures():
            if self._keep_going or self._unraised:
                _log.warning(str(failure))
            if not self._unraised:
                self._unraised.append(failure)
        if self._unraised and not self._keep_going:
            self.close()

    def close(self) -> None:
        """Abandons the frames in flight, and completes the files with those that were done. Any thread may call it."""
        self._finalizer.detach()
        _finish(self._job, self._unraised)
        while not lacks_threads() and not self._job.wait_for_steps(PATIENCE):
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
