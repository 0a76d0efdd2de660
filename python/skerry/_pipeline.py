"""Compiling, loading, running and pickling pipelines."""

import functools
import json
import operator
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Unpack

import numpy as np

from . import _core, _diagram
from ._data import UNKNOWN, to_data
from ._errors import Error, UsageError, index_of, original
from ._forks import need_threads
from ._graph import Uses, Value, keys_of, step, uses_of
from ._job_options import JobKeywords, job_options, writes_files
from ._paths import Path, path_of
from ._result import Result
from ._running import log_notes
from ._server import Server
from ._sources import Source, StreamSource
from ._stream import Stream
from ._types import Type, core_type


@dataclass(frozen=True)
class Options:
    backends: tuple[str, ...] = ()
    threads: int = 0
    target: str = "cpu"
    device_outputs: bool = False

    def compile(self, graph: _core.Graph) -> _core.Pipeline:
        return _core.Pipeline.compile(graph, self.backends, self.threads, self.target, self.device_outputs)


class Pipeline:
    """A compiled graph, from `compile` or `load`. Any number of threads may use it at once, and it can be pickled."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]

    def __init__(self, core: _core.Pipeline, options: Options, uses: Uses, files: Sequence[str] = ()) -> None:
        """`files` were read to make it, so no output may replace them."""
        self._core, self._options, self._uses, self._files = core, options, uses, [*map(os.path.abspath, files)]
        graph = core.graph
        self._declared = [value.type for value in graph.inputs]
        self._names = [value.name or f"output{index}" for index, value in enumerate(graph.outputs)]
        self._indices: dict[object, int] = {name: self._names.index(name) for name in self._names}
        self._indices |= {value.identity: index for index, value in enumerate(graph.outputs)}
        self._known_types: dict[tuple[str, ...], list[_core.Type]] = {}
        self._last_types: list[_core.Type] = []
        self.inputs = tuple(value.name for value in graph.inputs)
        self.outputs = tuple(dict.fromkeys(self._names))

    def __call__(self, /, *inputs: object, **named: object) -> Result:
        """Runs once, on the caller's memory. Inputs go by position or by name."""
        need_threads()
        data = list(map(to_data, self._in_order(inputs, named), self._declared))
        types = [each.type() for each in data]
        self._last_types = types
        try:
            return Result(self._core.call(data), self, lambda _: types)
        except Error as error:
            failure = original(error)
        finally:
            log_notes()
        if isinstance(failure, UsageError) and any(each.kind == "tensor" and each.rank in (2, 3) for each in types):
            failure.add_note("Only uint8 arrays of the shape HxW or HxWx3 are images; wrap any other in skerry.Image.")
        raise failure

    def stream(
        self, *feeds: object, keep_going: bool = False, keep_open: bool = False, **job: Unpack[JobKeywords]
    ) -> Stream:
        """Starts to run each feed: a source, or a dict with a source for each input.

        A source is a path or a URL, an iterable or a function that gives frames, one array, or a `Source`.
        save: Files for outputs, as in {"picture": "out.mp4"}. A name may hold {source}, {time} and {frame}.
            An rtsp:// URL pushes the video to a relay.
        results: A file for JSON Lines, or for a table if it is a .csv. It may also be a URL, as in `publish`.
        keep_going: Gives a frame or a source that failed as a result with an `error`, instead of raising that.
        keep_all: Makes live sources wait, instead of dropping their frames.
        in_flight: The most frames of a feed that are read and not yet given. 0 derives it from the threads.
        keep_open: With no feed left, waits for `Stream.add` instead of ending.
        results_format: How to write `results`, whatever its name.
        omit: Outputs to leave out of `results`.
        skip_empty: Leaves frames with nothing in them out of `results`, and their rows out of a saved .npy.
        summary: A .json or .csv file for each source's totals, which is written when the stream closes.
        publish: URLs that get each line of the results: mqtt://HOST/TOPIC, or a webhook's.
        webhook_secret: Signs what webhooks get, in place of SKERRY_WEBHOOK_SECRET.
        segment: Starts a new file this often, in seconds, for each name with {time}.
        max_disk: Removes the oldest segments and clips that Skerry wrote, to keep them within this many bytes.
        clips: Video round each event of an output, as in {"crossings": "clips/{time}.mp4"}.
        clip_from: The image output that clips show. By default the source's own video is copied.
        clip_before, clip_after: How many seconds a clip shows before its first event, and after its last: 5 each.
        """
        need_threads()
        if not (feeds or keep_open):
            raise UsageError("a stream needs a source; to run a pipeline without inputs, call it")
        options = job_options("stream", job, self._files, keep_open=bool(keep_open))
        return Stream(self, feeds, functools.partial(self._feed, writes_files=writes_files(job)), options, keep_going)

    def serve(
        self,
        *feeds: object,
        host: str = "127.0.0.1",
        port: int = 8750,
        token: str | None = None,
        view: str | None = None,
        max_body: int = 32 << 20,
        max_pixels: int = 50_000_000,
        max_connections: int = 128,
        idle_timeout: float = 30,
        **job: Unpack[JobKeywords],
    ) -> Server:
        """Starts to run the feeds behind the web page and the routes of `skerry serve`, and returns at once.

        The feeds and the other keywords are those of `stream`. Without a feed, it runs the pictures that it is sent.
        host, port: Where it listens. Port 0 takes any that is free.
        token: What clients must send, in place of SKERRY_TOKEN. A host other than loopback needs one.
        view: The image output to show. By default it is the last one, or else the frame with its regions drawn.
        max_body, max_pixels: The most bytes of a request, and pixels of its picture.
        max_connections, idle_timeout: The most clients, and the seconds for which one may neither send nor read.
        """
        need_threads()
        options = _core.ServerOptions()
        options.host, options.port, options.view = host, operator.index(port), view or ""
        options.token = os.environ.get("SKERRY_TOKEN", "") if token is None else token
        options.max_body, options.max_pixels = operator.index(max_body), operator.index(max_pixels)
        options.max_connections, options.idle_timeout = operator.index(max_connections), float(idle_timeout)
        return Server(self, feeds, job_options("serve", job, self._files, keep_open=True), options)

    def with_outputs(self, *outputs: str | Value) -> "Pipeline":
        """A pipeline that computes only these outputs. An input's name makes that input an output."""
        graph = self._core.graph
        choices = graph.outputs
        inputs = {value.name: value for value in graph.inputs if value.name not in self.outputs}
        chosen = [inputs.get(name) if isinstance(name, str) else None for name in outputs]
        values = [value or choices[self._output_index(name)] for name, value in zip(outputs, chosen, strict=True)]
        return Pipeline(self._core.with_outputs(values), self._options, self._uses, self._files)

    def explain(self, *inputs: object, format: Literal["text", "json", "dot"] = "text") -> str:
        """The islands for inputs like these: arrays, sources or `Type`s. No machine code is generated.

        Without inputs it takes those of the last call, the declared types, or else BGR images.
        """
        number = index_of(format, ("text", "json", "dot"), "format")
        picture = core_type(Type.image())
        types = list(map(type_of, self._in_order(inputs, {}), self._declared)) if inputs else self._last_types
        try:
            return self._core.explain(types or [picture if t.kind == "unknown" else t for t in self._declared], number)
        except Error as error:
            raise original(error) from None

    def _repr_svg_(self) -> str | None:
        try:
            return _diagram.svg(json.loads(self.explain(format="json")), self._names)
        except UsageError:
            # An input is no image, and no call has shown what it is.
            return None

    def __repr__(self) -> str:
        return f"<Pipeline from {', '.join(self.inputs) or 'nothing'} to {', '.join(self.outputs)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (dict(self._uses), self._core.graph.to_bytes(), vars(self._options))

    def _with_threads(self, threads: int) -> "Pipeline":
        options = replace(self._options, threads=threads, device_outputs=False)
        return Pipeline(options.compile(self._core.graph), options, self._uses, self._files)

    def _in_order(self, inputs: Sequence[object], named: Mapping[str, object]) -> list[object]:
        if len(inputs) > len(self.inputs):
            raise UsageError(f"the pipeline's inputs are {list(self.inputs)}, and it was given {len(inputs)}")
        for name in named:
            if index_of(name, self.inputs, "an input's name") < len(inputs):
                raise UsageError(f"the input '{name}' is given twice; remove one")
        return [*inputs, *(named.get(name) for name in self.inputs[len(inputs) :])]

    def _sources_in(self, feed: object) -> list[object]:
        if isinstance(feed, int):
            raise UsageError(f"{feed} is no source; for a camera, give its path, as in '/dev/video{feed}'")
        if isinstance(feed, list | tuple) and feed and isinstance(feed[0], str | os.PathLike):
            raise UsageError("a list is a source of frames, not of files; give each its own feed, as in stream(*paths)")
        return self._in_order((), feed) if isinstance(feed, Mapping) else self._in_order([feed], {})

    def _feed(self, feed: object, *, writes_files: bool) -> list[StreamSource]:
        pairs = zip(self._sources_in(feed), self._declared, strict=True)
        return [StreamSource(source, wanted, writes_files=writes_files) for source, wanted in pairs]

    def _output_index(self, output: str | Value) -> int:
        for key in keys_of(output):
            if key in self._indices:
                return self._indices[key]
        raise KeyError(f"{output!r} is no output of this pipeline; it has {', '.join(self.outputs)}")

    def _output_types(self, inputs: list[_core.Type]) -> list[_core.Type]:
        """Right but for their sizes, since it is worked out once for all inputs of the same kinds."""
        key = tuple(each.kind for each in inputs)
        if key not in self._known_types:
            self._known_types[key] = self._core.output_types(inputs)
        return self._known_types[key]


def type_of(given: object, declared: _core.Type = UNKNOWN) -> _core.Type:
    if isinstance(given, Type):
        return core_type(given)
    if not isinstance(given, str | os.PathLike | Source):
        return to_data(given, declared).type()
    frame, errors = _core.input("frame", declared), []
    with Pipeline(Options().compile(_core.Graph([frame], [frame])), Options(), {}).stream(
        given, keep_going=True
    ) as each:
        for result in each:
            if result.error is None:
                return result._core.output(0).type()
            errors.append(result.error)
    raise errors[0] if errors else Error(f"{given}: it has no frames; check that it is the input that you meant")


def _restore(uses: Uses, graph: bytes, keywords: dict[str, Any]) -> Pipeline:
    """Pickles name this function, so it must stay."""
    options = Options(**keywords)
    return Pipeline(options.compile(_core.Graph.from_bytes(graph)), options, uses)


def _options(backends: Sequence[str], threads: int, target: str, device_outputs: bool) -> Options:
    allowed = (backends,) if isinstance(backends, str) else tuple(backends)
    return Options(allowed, operator.index(threads), target, bool(device_outputs))


def _listed(values: Value | Sequence[Value], what: str) -> list[Value]:
    listed = [values] if isinstance(values, Value) else list(values)
    if not all(isinstance(value, Value) for value in listed):
        raise TypeError(f"the {what} must be values, from skerry.input and the ops")
    return listed


def compile(
    inputs: Value | Sequence[Value],
    outputs: Value | Sequence[Value] | Mapping[str, Value],
    *,
    backends: Sequence[str] = (),
    threads: int = 0,
    target: str = "cpu",
    device_outputs: bool = False,
) -> Pipeline:
    """Checks a graph. Machine code is made when the pipeline first meets each pixel format.

    outputs: A dict names them. Others without a name are "output0", "output1" and so on.
    backends: The image backends allowed, best first. ["opencv"] is the unfused reference.
    threads: The thread budget. 0 means one for each core.
    target: Where fused kernels run: "cpu", "opencl" or "cuda", with a device's number as in "cuda:1".
    device_outputs: Gives what is computed on the device as a `DeviceArray`, and does not copy it to the host.
    """
    given = _listed(list(outputs.values()) if isinstance(outputs, Mapping) else outputs, "outputs")
    values = given
    if isinstance(outputs, Mapping):
        values = [step("identity", [("in", value)], {}).named(name) for name, value in outputs.items()]
    graph = _core.Graph([value._core for value in _listed(inputs, "inputs")], [value._core for value in values])
    options = _options(backends, threads, target, device_outputs)
    pipeline = Pipeline(options.compile(graph), options, uses_of(values))
    pipeline._indices |= {value._core.identity: index for index, value in enumerate(given)}
    return pipeline


def _setting(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else os.fspath(value)  # type: ignore[call-overload]


def changes_of(settings: Mapping[str, object] | None) -> list[str]:
    as_yaml = functools.partial(json.dumps, ensure_ascii=False, default=_setting)
    return [f"{key}={'' if value is None else as_yaml(value)}" for key, value in (settings or {}).items()]


def load(
    path: Path,
    *,
    settings: Mapping[str, object] | None = None,
    precision: Literal["f32", "auto"] | None = None,
    backends: Sequence[str] = (),
    threads: int = 0,
    target: str | None = None,
    device_outputs: bool = False,
) -> Pipeline:
    """Reads a pipeline file or a bundle. A bundle is executable code: trust it as you would a program.

    settings: Changes to the file, as in {"steps.faces.score": 0.8}. None removes a key.
    precision: Replaces that of every model.
    target, device_outputs: As for `compile`. A bundle takes only another device of the kind that it was built for.
    """
    path, options = path_of(path), _options(backends, threads, target or "cpu", device_outputs)
    index_of(precision, (None, "f32", "auto"), "precision")
    if _core.is_bundle(path):
        if settings or precision or backends:
            raise UsageError(f"{path}: a bundle's settings, precision and backends are fixed; build it again with them")
        core = _core.Pipeline.load_bundle(path, options.threads, target or "", options.device_outputs)
        return Pipeline(core, options, {}, [path])
    file = _core.PipelineFile.load(path, changes_of(settings), precision or "")
    return Pipeline(options.compile(file.graph), options, {}, file.files)
