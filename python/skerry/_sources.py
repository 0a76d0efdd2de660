"""Where frames come from: what FFmpeg reads, or Python's own iterables and functions."""

import itertools
import logging
import math
import operator
import os
import threading
import time
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields
from typing import Any, Literal

from . import _core
from ._data import to_data
from ._errors import Error, Failures, UsageError, index_of
from ._paths import path_of
from ._regions import Regions

_log = logging.getLogger("skerry")

_USUAL_RATE = 30

# Each frame with its time.
Frames = Generator[tuple[_core.Data, float], None, None]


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
    """Stands in the results of frames from Python. In a server it names a path or a URL too."""
    rate: float = _USUAL_RATE
    """Of frames from Python: gives their times, unless they are live or come as (frame, seconds)."""
    live: bool = False
    """Of frames from Python: they come at their own pace, so a stream that falls behind drops some."""
    start: float | str = 0
    """Of a path or a URL: takes only the frames from this time on, in seconds or as "H:MM:SS" from its first frame."""
    end: float | str | None = None
    """Of a path or a URL: takes only the frames before this time."""
    sample_rate: float | None = None
    """Of a path or a URL: takes only this many frames a second, as `--rate` does."""
    keyframes: bool = False
    """Of a path or a URL: takes key frames only."""
    shrink_jpegs: bool = False
    """Decodes a JPEG at a smaller size if only models read it, which changes their answers a little."""
    depth: Literal["u8", "keep"] = "u8"
    """Whether a picture of 16 bits or of floats is cut to 8 bits."""
    alpha: Literal["drop", "white", "keep"] = "drop"
    """Whether a picture's transparency is ignored, laid on white, or kept as the fourth channel of BGRA."""
    tone_map: bool = True
    """Turns HDR into 8-bit BT.709, as a player does for an ordinary screen."""
    deinterlace: Literal["never", "tagged", "always"] = "never"
    """Which frames of a video are deinterlaced. "tagged" takes those that are marked as interlaced."""
    remote_only: bool = False
    """For a URL from somebody else: neither it nor what its server sends may lead to a local file or device."""
    realtime: bool = False
    """Of a path or a URL: plays a recording as a camera would, live and each frame at its time."""
    decoder: str | None = None
    """Decodes a video in hardware: "cuda", "vaapi" or "qsv", and after a colon which device."""

    def __repr__(self) -> str:
        shown = {each.name: getattr(self, each.name) for each in fields(self)}
        # An option may hold a header or a passphrase.
        shown |= {"origin": without_secrets(self.origin), "ffmpeg": dict.fromkeys(self.ffmpeg, "***")}
        return f"Source({', '.join(f'{name}={value!r}' for name, value in shown.items())})"

    def __post_init__(self) -> None:
        if self.frames is not None and operator.index(self.frames) < 1:
            raise UsageError(f"frames is {self.frames}; give a positive number, or None for all")
        if not self.rate > 0:
            raise UsageError(f"rate is {self.rate}; give the frames per second")
        if self.sample_rate is not None and not 0 < self.sample_rate < math.inf:
            raise UsageError(f"sample_rate is {self.sample_rate}; give the frames per second to take, or None for all")
        pixel_options_of(self)
        start, end = span_of(self)
        if not 0 <= start < end:
            raise UsageError(
                f"start is {self.start} and end is {self.end}; give times from 0 on, with start before end"
            )
        if (start > 0 or end < math.inf or self.sample_rate or self.keyframes) and not is_path(self.origin):
            raise UsageError("start, end, sample_rate and keyframes take a path or a URL; slice your own frames")
        if self.realtime and not is_path(self.origin):
            raise UsageError("realtime takes a path or a URL; pace your own frames, and set live=True")
        if self.rate != _USUAL_RATE and is_path(self.origin):
            _log.warning("rate has no effect on a path or a URL; sample_rate takes that many frames a second")


def is_path(origin: object) -> bool:
    return isinstance(origin, str | bytes | os.PathLike)


def without_secrets(origin: Any) -> Any:
    """A URL as results name it, and anything else as it is."""
    if not is_path(origin) or "://" not in (url := os.fsdecode(origin)):
        return origin
    try:
        return _core.Source.name_of(url)
    except (Error, TypeError):
        return url[: url.index("://")] + "://***"


def span_of(source: Source) -> tuple[float, float]:
    """Its start and end in seconds."""

    def seconds(given: float | str) -> float:
        return _core.Source.parse_time(given) if isinstance(given, str) else float(given)

    return seconds(source.start), math.inf if source.end is None else seconds(source.end)


def pixel_options_of(source: Source) -> tuple[int, int, bool, int]:
    return (
        index_of(source.depth, ("u8", "keep"), "depth"),
        index_of(source.alpha, ("drop", "white", "keep"), "alpha"),
        bool(source.tone_map),
        index_of(source.deinterlace, ("never", "tagged", "always"), "deinterlace"),
    )


def _frames_from(function: Callable[[], Any]) -> Iterator[Any]:
    frame = function()
    if isinstance(frame, Iterator):
        yield from frame
        return
    while frame is not None:
        yield frame
        frame = function()


def is_single(origin: object) -> bool:
    is_array = any(hasattr(origin, protocol) for protocol in ("__array__", "__array_interface__", "__dlpack__"))
    return is_array or isinstance(origin, Regions) or not (callable(origin) or isinstance(origin, Iterable))


def _frames_of(source: Source, wanted: _core.Type, copy: bool) -> Frames:
    start = time.monotonic()
    items = source.origin if isinstance(source.origin, Iterable) else _frames_from(source.origin)
    for index, item in enumerate(itertools.islice(items, source.frames)):
        now = time.monotonic() - start if source.live else index / source.rate
        frame, seconds = item if isinstance(item, tuple) and len(item) == 2 else (item, now)
        yield to_data(frame, wanted, copy), float(seconds)


def _push_all(frames: weakref.ref[Frames], core: _core.Source, name: str, failures: Failures) -> None:
    """It holds the frames weakly while it waits, since they may lead back to the stream, which could then never go."""
    try:
        while (frame := next(frames() or iter(()), None)) and core.push(*frame):
            pass
        if left := frames():
            left.close()
    except BaseException as exception:
        core.end(failures.message_for(f"the source '{name}'", exception))
    else:
        core.end("")


class StreamSource:
    """A source as one stream uses it. Python's frames are pushed by a thread, so no reader waits in Python."""

    def __init__(self, given: object, wanted: _core.Type, *, writes_files: bool) -> None:
        source = given if isinstance(given, Source) else Source(given)
        self._name, self._failures = source.name, Failures()
        self._frames: Frames | None = None
        self.is_path = is_path(source.origin)
        if given is None:
            self.core = _core.Source()
        elif self.is_path:
            reconnect = index_of(source.reconnect, ("never", "after_loss", "always"), "reconnect")
            ffmpeg = {key: str(value) for key, value in source.ffmpeg.items()}
            reading = bool(source.upright), source.frames or 0, source.timeout, reconnect, ffmpeg
            less = *span_of(source), source.sample_rate or 0, bool(source.keyframes), bool(source.shrink_jpegs)
            self.core = _core.Source.file(path_of(source.origin), *reading, *less, *pixel_options_of(source))
            if source.remote_only:
                self.core.keep_remote()
            if source.decoder:
                self.core.decode_with(source.decoder)
            if source.realtime:
                self.core.play_in_realtime()
        elif is_single(source.origin):
            self.core = _core.Source.pushed(source.name, source.rate, bool(source.live), True)
            self.core.push(to_data(source.origin, wanted, writes_files), 0)
            self.core.end("")
        else:
            self.core = _core.Source.pushed(source.name, source.rate, bool(source.live), False)
            # An iterator may fill the same array again while its last frame is still in flight, and the caller may
            # change a list's array while a file is still to get it.
            self._frames = _frames_of(source, wanted, copy=writes_files or not isinstance(source.origin, Sequence))

    def start(self) -> None:
        if self._frames:
            arguments = weakref.ref(self._frames), self.core, self._name, self._failures
            thread = threading.Thread(target=_push_all, args=arguments, name="skerry source", daemon=True)
            # Python 3.11 crashes if it exits while a thread is starting.
            _core.call_before_exit(thread.start)
