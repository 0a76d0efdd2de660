"""Where frames come from: what FFmpeg reads, or Python's own iterables and functions."""

import itertools
import operator
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from . import _core
from ._data import to_data
from ._errors import Failures, UsageError, index_of
from ._paths import path_of
from ._regions import Regions


@dataclass(frozen=True, eq=False)
class Source:
    """A source with options. Each stream that is given it opens it anew."""

    origin: Any
    """A path or a URL; an array or `Regions`, which is repeated; an iterable; or a function."""
    _: KW_ONLY
    frames: int | None = None
    """Ends after this many frames."""
    upright: bool = True
    """Turns pictures by their rotation and EXIF tags."""
    timeout: float = 10
    """How many seconds a camera or a URL may stay silent."""
    reconnect: Literal["never", "after_loss", "always"] = "after_loss"
    ffmpeg: Mapping[str, str] = field(default_factory=dict)
    """Options for FFmpeg's reader."""
    name: str = "python"
    """Of frames from Python: stands in their results."""
    rate: float = 30
    """Of frames from Python: gives their times, unless they are live or come as (frame, seconds)."""
    live: bool = False
    """Of frames from Python: they come at their own pace, so a stream that falls behind drops some."""

    def __post_init__(self) -> None:
        if self.frames is not None and operator.index(self.frames) < 1:
            raise UsageError(f"frames is {self.frames}; give a positive number, or None for all")
        if not self.rate > 0:
            raise UsageError(f"rate is {self.rate}; give the frames per second")


def _frames_from(function: Callable[[], Any]) -> Iterator[Any]:
    frame = function()
    if isinstance(frame, Iterator):
        yield from frame
        return
    while frame is not None:
        yield frame
        frame = function()


def _is_single(origin: object) -> bool:
    is_array = any(hasattr(origin, protocol) for protocol in ("__array__", "__array_interface__", "__dlpack__"))
    return is_array or isinstance(origin, Regions) or not (callable(origin) or isinstance(origin, Iterable))


class OpenSource:
    """A source that is ready for one stream. Python's frames are pushed by a thread, so no reader waits in Python."""

    def __init__(self, given: object, wanted: _core.Type, threads: int) -> None:
        self._source = source = given if isinstance(given, Source) else Source(given)
        self._wanted = wanted
        self._failures = Failures()
        self.path = path_of(source.origin) if isinstance(source.origin, str | bytes | os.PathLike) else None
        self.single = self.path is None and _is_single(source.origin)
        if self.path is not None:
            reconnect = index_of(source.reconnect, ("never", "after_loss", "always"), "reconnect")
            ffmpeg = {key: str(value) for key, value in source.ffmpeg.items()}
            limits = source.frames or 0, source.timeout
            self.core = _core.Source.open(self.path, bool(source.upright), threads, *limits, reconnect, ffmpeg)
            return
        self.core = _core.Source.pushed(source.name, source.rate, bool(source.live), self.single)
        if self.single:
            self.core.push(to_data(source.origin, wanted), 0)
            self.core.end("")

    def start(self) -> None:
        if self.path is None and not self.single:
            threading.Thread(target=self._push_all, name="skerry source", daemon=True).start()

    def _push_all(self) -> None:
        source, start = self._source, time.monotonic()
        # An iterator may fill the same array again while its last frame is still in flight.
        copy = not isinstance(source.origin, Sequence)
        try:
            frames = source.origin if isinstance(source.origin, Iterable) else _frames_from(source.origin)
            for index, item in enumerate(itertools.islice(frames, source.frames)):
                now = time.monotonic() - start if source.live else index / source.rate
                frame, seconds = item if isinstance(item, tuple) and len(item) == 2 else (item, now)
                if not self.core.push(to_data(frame, self._wanted, copy), float(seconds)):
                    break
        except BaseException as exception:
            self.core.end(self._failures.message_for(f"the source '{source.name}'", exception))
        else:
            self.core.end("")
