"""The folder of a run on many machines, and the worker that fills it.

A part holds the lines of one video, or of several pictures. It is written under another name and then renamed, and its
name follows from its inputs, so work that is done twice replaces itself. A receipt, written last, makes it count.
"""

import contextlib
import fcntl
import hashlib
import json
import os
import pickle
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import ray

from . import _core, _parquet
from ._errors import Error, UsageError
from ._fingerprint import fingerprint
from ._pipeline import Pipeline, type_of
from ._sources import Source, pixel_options_of, span_of


def _move_into_place(draft: Path, path: Path) -> None:
    with draft.open("rb") as file:
        os.fsync(file)
    draft.replace(path)


def entry_for(source: str) -> str:
    """What a receipt holds for an input. A URL may have secrets, and two may differ only in those."""
    return f"sha256:{hashlib.sha256(os.fsencode(source)).hexdigest()}" if "://" in source else source


@dataclass(frozen=True)
class Folder:
    path: Path
    format: str
    reading: Source
    """How each input is read."""

    @property
    def ledger(self) -> Path:
        """Readers of Parquet folders pass over names that start with an underscore."""
        return self.path / "_skerry"

    @property
    def drafts(self) -> Path:
        return self.ledger / "drafts"

    def parts(self) -> list[Path]:
        return sorted(self.path.glob(f"part-{'[0-9a-f]' * 32}.{self.format}"))

    def _receipt(self, part: Path) -> Path:
        return self.ledger / f"{part.name}.receipt"

    def _kind(self) -> str:
        """One word for the format and the choice of frames. With all frames it is the format, as in every release."""

        def choice(source: Source) -> tuple[float, ...]:
            return *span_of(source), float(source.sample_rate or 0), int(source.keyframes), int(source.shrink_jpegs)

        own, usual = choice(self.reading), Source("")
        if (pixels := pixel_options_of(self.reading)) != pixel_options_of(usual):
            own += tuple(map(int, pixels))
        return self.format if own == choice(usual) else ",".join(map(str, (self.format, *own)))

    @contextlib.contextmanager
    def claimed_for(self, pipeline: Pipeline) -> Iterator[set[str]]:
        """Gives the `entry_for` each input that is finished."""
        self.ledger.mkdir(parents=True, exist_ok=True)
        with (self.ledger / "pipeline").open("a+") as stamp:
            try:
                fcntl.flock(stamp, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Error(f"{self.path}: another run is writing there; wait for it to end") from None
            stamp.seek(0)
            found, wanted = stamp.read().split(), [self._kind(), *fingerprint(pipeline)]
            # An earlier release's stamp is shorter, and a new one is empty.
            if found != wanted[: len(found)] and any(self.path.glob("part-*")):
                raise UsageError(
                    f"{self.path} holds the results of another pipeline or format, or of other frames; choose a new "
                    f"folder, or delete {stamp.name} to go on regardless"
                )
            stamp.truncate(0)
            print(*wanted, end="", file=stamp, flush=True)
            self.drafts.mkdir(exist_ok=True)
            try:
                yield self._tidy()
            finally:
                shutil.rmtree(self.drafts, ignore_errors=True)
            self._tidy()

    def _tidy(self) -> set[str]:
        finished: set[str] = set()
        for part in self.parts():
            if self._receipt(part).exists():
                # An earlier release wrote URLs as they are.
                finished.update(map(entry_for, json.loads(self._receipt(part).read_text())))
            else:
                # Its inputs will be done again, perhaps grouped in another way.
                part.unlink()
        return finished

    def add(self, draft: Path, sources: list[str], finished: list[str]) -> None:
        name = hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:32]
        part, receipt = self.path / f"part-{name}.{self.format}", draft.with_name("receipt")
        receipt.write_text(json.dumps([entry_for(source) for source in finished]))
        self._receipt(part).unlink(missing_ok=True)
        _move_into_place(draft, part)
        _move_into_place(receipt, self._receipt(part))


class Worker:
    def __init__(self, folder: Folder, threads: int) -> None:
        self._folder, self._threads = folder, threads
        self._pipeline: Pipeline | None = None
        self._outputs: dict[str, _core.Type] = {}

    def run(self, stored: list[Any], sources: list[str]) -> dict[str, str]:
        """Writes one part, and gives the inputs that failed."""
        if not self._folder.drafts.is_dir():
            raise Error(f"{self._folder.path} is not on the machine {os.uname().nodename}; use a folder that all share")
        if self._pipeline is None:
            self._pipeline = pickle.loads(ray.get(stored[0]))._with_threads(self._threads)
        failed: dict[str, str] = {}
        with tempfile.TemporaryDirectory(dir=self._folder.drafts) as scratch:
            draft, piece = Path(scratch, "draft"), Path(scratch, "piece")
            for source in sources:
                good_frames, error = self._run_one(source, piece)
                if error:
                    failed[source] = error
                # The good frames of a damaged video are kept. It has a part of its own, which the next run replaces.
                if good_frames and (not error or len(sources) == 1):
                    with piece.open("rb") as lines, draft.open("ab") as whole:
                        shutil.copyfileobj(lines, whole)
            if draft.exists():
                if self._folder.format == "parquet":
                    _parquet.convert(draft, piece, self._outputs)
                    draft = piece
                self._folder.add(draft, sources, [source for source in sources if source not in failed])
        return failed

    def _leave_out_images(self, pipeline: Pipeline, first: _core.Type) -> Pipeline:
        types = dict(zip(pipeline._names, pipeline._core.output_types([first]), strict=True))
        self._outputs = {name: kind for name, kind in types.items() if kind.kind != "image"}
        if not self._outputs:
            raise UsageError("all the pipeline's outputs are images, which results leave out; add another output")
        return pipeline.with_outputs(*self._outputs)

    def _run_one(self, source: str, lines: Path) -> tuple[int, str | None]:
        assert self._pipeline
        given = replace(self._folder.reading, origin=source)
        if not self._outputs:
            try:
                first = type_of(source)
            except Error as error:
                return 0, str(error)
            self._pipeline = self._leave_out_images(self._pipeline, first)
        good_frames, first_error = 0, None
        for result in self._pipeline.stream(given, results=lines, keep_going=True):
            good_frames += result.error is None
            if result.error is not None and first_error is None:
                first_error = f"frame {result.frame}: {type(result.error).__name__}: {result.error}"
        return good_frames, first_error or (None if good_frames else "it has no frames")
