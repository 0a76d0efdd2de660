"""What became of one frame."""

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from . import _core
from ._data import from_data
from ._graph import Value, keys_of

if TYPE_CHECKING:
    from ._pipeline import Pipeline


class Result(Mapping[str, Any]):
    """One frame's outputs, by name or by value. Their arrays are the caller's to keep and to change."""

    source: str
    feed: int
    """Which of the stream's feeds it belongs to."""
    frame: int
    """Its index in its feed, dropped frames included."""
    time: float
    """Its own timestamp, in seconds."""
    utc: float
    """When a live frame arrived, in seconds since 1970. 0 for any other frame."""
    gap: float
    """For how many seconds a live source was lost, since the feed's previous result."""
    dropped: int
    """How many frames were dropped, since the feed's previous result."""
    latency: float
    """Seconds from when it had been read until its outputs were ready."""
    error: BaseException | None
    """Why the frame failed, in a stream that keeps going. Reading an output then raises it."""

    def __init__(
        self, core: _core.Result, pipeline: "Pipeline", input_types: Callable[[int], list[_core.Type]]
    ) -> None:
        self._core, self._pipeline, self._input_types = core, pipeline, input_types
        self._outputs: dict[int, Any] = {}
        self.source, self.feed, self.frame, self.time, self.utc, self.gap, self.dropped, self.latency = core.info()
        self.error = None

    def __getitem__(self, output: str | Value) -> Any:
        index = self._pipeline._output_index(output)
        if self.error is not None:
            raise self.error
        if index not in self._outputs:
            data = self._core.output(index)
            self._outputs[index] = from_data(data, lambda: self._holds_regions(index), writable=True)
        return self._outputs[index]

    def _holds_regions(self, index: int) -> bool:
        return self._pipeline._output_types(self._input_types(self.feed))[index].kind == "region"

    def __contains__(self, output: object) -> bool:
        """A mapping's own would read the output, and so raise the error of a frame that failed."""
        return any(key in self._pipeline._indices for key in keys_of(output))

    # A mapping's own would compare arrays, which have no truth.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __iter__(self) -> Iterator[str]:
        return iter(self._pipeline.outputs)

    def __len__(self) -> int:
        return len(self._pipeline.outputs)

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a result cannot be pickled, but its outputs can; use dict(result)")

    def __repr__(self) -> str:
        content = ", ".join(self) if self.error is None else repr(self.error)
        return f"<Result of frame {self.frame}: {content}>"
