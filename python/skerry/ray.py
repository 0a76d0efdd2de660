"""Runs a pipeline over many videos or pictures on a Ray cluster."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

try:
    import ray
    import ray.data
except ImportError as error:
    raise ImportError(f"{error}; install skerry[ray]") from None

from . import _paths
from ._errors import Error, UsageError, index_of
from ._parts import Folder, Worker, entry_for
from ._pipeline import Pipeline
from ._sources import Source, without_secrets

__all__ = ["Report", "run"]

_PICTURES = (".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
_PICTURES_IN_A_PART = 256
_RETRIES = 3


@dataclass(frozen=True, kw_only=True)
class Report:
    """What became of each input."""

    done: list[str]
    skipped: list[str]
    """An earlier run had finished them."""
    failed: dict[str, str]
    """With the reason. The next run tries them again."""
    _folder: Folder = field(repr=False)

    def __repr__(self) -> str:
        done, skipped = ([without_secrets(source) for source in group] for group in (self.done, self.skipped))
        failed = {without_secrets(source): reason for source, reason in self.failed.items()}
        return f"Report({done=}, {skipped=}, {failed=})"

    def dataset(self) -> ray.data.Dataset:
        """All results in the folder, those of earlier runs too: a row for each frame."""
        files = [str(path) for path in self._folder.parts()]
        if not files:
            return ray.data.from_items([])
        if self._folder.format == "parquet":
            return ray.data.read_parquet(files, partitioning=None)
        return ray.data.read_json(files, lines=True, partitioning=None)


def _parts(sources: Sequence[str], workers: int) -> Iterator[list[str]]:
    """Videos go first, since they take longest. Pictures share files, but still leave work for every worker."""
    yield from ([source] for source in sources if not source.lower().endswith(_PICTURES))
    pictures = [source for source in sources if source.lower().endswith(_PICTURES)]
    size = min(_PICTURES_IN_A_PART, len(pictures) // (4 * workers) + 1)
    yield from (pictures[first : first + size] for first in range(0, len(pictures), size))


def _distribute(parts: deque[list[str]], actors: list[Any], pipeline: bytes) -> dict[str, str]:
    """Gives the inputs that failed. Ray restarts a dead actor, and repeats its task."""
    failed: dict[str, str] = {}
    running: dict[Any, tuple[Any, list[str]]] = {}
    # In a list, Ray hands over the reference, and a worker fetches the models only once.
    stored = [ray.put(pipeline)]

    def give_work(actor: Any) -> None:
        if parts:
            sources = parts.popleft()
            running[actor.run.remote(stored, sources)] = actor, sources
        else:
            # An actor whose machine has died may be waiting for these CPUs.
            ray.kill(actor)

    for actor in actors:
        give_work(actor)
    while running:
        [task], _ = ray.wait(list(running))
        actor, sources = running.pop(task)
        try:
            failed |= ray.get(task)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except (ray.exceptions.RayActorError, ray.exceptions.OutOfMemoryError):
            if len(sources) > 1:
                parts.extend([source] for source in sources)
            else:
                failed[sources[0]] = f"its worker died {_RETRIES + 1} times; run it alone to see why"
        give_work(actor)
    return failed


def _gpu_share(machines: Sequence[tuple[int, float]], workers: int) -> float:
    """The largest share of a card with which the workers fit machines of so many places and cards.

    Ray counts shares in steps of 1/10000, and shows each worker its own card as number 0.
    """
    wanted, on_a_card = min(workers, sum(places for places, _ in machines)), 1
    while sum(min(places, on_a_card * cards) for places, cards in machines) < wanted:
        on_a_card += 1
    return 10_000 // on_a_card / 10_000


def run(
    pipeline: Pipeline,
    inputs: Iterable[_paths.Path],
    folder: _paths.Path,
    *,
    format: Literal["jsonl", "parquet"] = "jsonl",
    cpus: int = 1,
    workers: int | None = None,
    start: float | str = 0,
    end: float | str | None = None,
    sample_rate: float | None = None,
    keyframes: bool = False,
    shrink_jpegs: bool = False,
    depth: Literal["u8", "keep"] = "u8",
    alpha: Literal["drop", "white", "keep"] = "drop",
    tone_map: bool = True,
    deinterlace: Literal["never", "tagged", "always"] = "never",
) -> Report:
    """Runs each file or URL once, and skips those that an earlier run into this folder has finished.

    Every machine must see the inputs and the folder under the same paths.
    cpus: What each worker reserves, and so its threads.
    workers: By default as many as the cluster has room for. With the target "cuda", they share its GPUs evenly.
    start, and those after it: As in `Source`, for each input.
    """
    index_of(format, ("jsonl", "parquet"), "format")
    if isinstance(inputs, str | os.PathLike):
        raise UsageError("inputs is one path; give a list of files, as in Path(folder).glob('*.mp4')")
    if len(pipeline.inputs) != 1:
        raise UsageError(f"the pipeline has {len(pipeline.inputs)} inputs; it needs exactly one, for the files")
    if cpus < 1 or (workers is not None and workers < 1):
        raise UsageError("cpus and workers must be at least 1")
    reading = Source(
        "",
        start=start,
        end=end,
        sample_rate=sample_rate,
        keyframes=keyframes,
        shrink_jpegs=shrink_jpegs,
        depth=depth,
        alpha=alpha,
        tone_map=tone_map,
        deinterlace=deinterlace,
    )
    if not ray.is_initialized():
        raise Error("Ray is not running; call ray.init() first, with the address of your cluster")
    resources = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    machines = [(int(each.get("CPU", 0)) // cpus, each.get("GPU", 0)) for each in resources]
    with_cards = [machine for machine in machines if machine[1] and pipeline._options.target in ("cuda", "cuda:0")]
    room = sum(places for places, _ in with_cards or machines)
    if not (workers := workers or room):
        raise UsageError(f"no machine of the cluster has {cpus} CPUs; ask for fewer, or give workers if it will grow")

    names = map(_paths.path_of, inputs)
    sources = list(dict.fromkeys(name if "://" in name else os.path.abspath(name) for name in names))
    results = Folder(Path(folder).absolute(), format, reading)
    with results.claimed_for(pipeline) as finished:
        waiting = [source for source in sources if entry_for(source) not in finished]
        parts = deque(_parts(waiting, workers))
        workers = min(workers, len(parts))
        gpus = _gpu_share(with_cards, workers) if with_cards else 0
        actor_class = ray.remote(num_cpus=cpus, num_gpus=gpus, max_restarts=-1, max_task_retries=_RETRIES)(Worker)
        actors = [actor_class.remote(results, cpus) for _ in range(workers)]
        try:
            failed = _distribute(parts, actors, ray.cloudpickle.dumps(pipeline))
        finally:
            for actor in actors:
                ray.kill(actor)
    done = [source for source in waiting if source not in failed]
    skipped = [source for source in sources if entry_for(source) in finished]
    return Report(done=done, skipped=skipped, failed=failed, _folder=results)
