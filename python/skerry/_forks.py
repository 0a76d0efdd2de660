"""The child of a fork has its parent's pipelines and open files, but none of the threads that serve them."""

import os

from . import _core
from ._errors import Error

_has_threads = False
_lacks_threads = False


def need_threads() -> None:
    global _has_threads
    if _lacks_threads:
        raise Error(
            "this process was forked from one that had run a pipeline, and would wait for that one's threads; "
            'start it with multiprocessing.get_context("spawn")'
        )
    _has_threads = True


def lacks_threads() -> bool:
    return _lacks_threads


def _after_fork() -> None:
    global _lacks_threads
    if _has_threads:
        _lacks_threads = True
        _core.disown_all()


os.register_at_fork(after_in_child=_after_fork)
