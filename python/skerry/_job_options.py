"""The keywords that `Pipeline.stream` and `Pipeline.serve` share."""

import operator
from collections.abc import Mapping, Sequence
from typing import Literal, TypedDict

from . import _core
from ._errors import UsageError
from ._paths import Path, path_of


class JobKeywords(TypedDict, total=False):
    """`Pipeline.stream` describes them."""

    save: Mapping[str, Path] | None
    results: Path | None
    keep_all: bool
    in_flight: int
    results_format: Literal["jsonl", "csv", "csv-bom", "coco", "mot"] | None
    omit: str | Sequence[str]
    skip_empty: bool
    summary: Path | None
    publish: str | Sequence[str]
    webhook_secret: str | None
    segment: float
    max_disk: int
    clips: Mapping[str, Path] | None
    clip_from: str | None
    clip_before: float
    clip_after: float


def _optional_path(path: Path | None, keyword: str) -> str:
    if path is not None and not path_of(path):
        raise UsageError(f"{keyword} is an empty path; name a file, or give None")
    return "" if path is None else path_of(path)


def _listed(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def job_options(method: str, given: JobKeywords, protect: Sequence[str], *, keep_open: bool) -> _core.JobOptions:
    """`method` is the one that was given the keywords."""
    for keyword in given:
        if keyword not in JobKeywords.__optional_keys__:
            raise TypeError(f"Pipeline.{method}() got an unexpected keyword argument '{keyword}'")
    saves = {output: path_of(path) for output, path in (given.get("save") or {}).items()}
    flow = keep_open, operator.index(given.get("in_flight", 0)), bool(given.get("keep_all"))
    options = _core.JobOptions.of(saves, _optional_path(given.get("results"), "results"), protect, *flow)
    options.results_format = given.get("results_format") or ""
    options.omit = _listed(given.get("omit", ()))
    options.skip_empty = bool(given.get("skip_empty"))
    options.summary = _optional_path(given.get("summary"), "summary")
    options.publish = _listed(given.get("publish", ()))
    options.webhook_secret = given.get("webhook_secret") or ""
    options.segment = float(given.get("segment", 0))
    options.max_disk = operator.index(given.get("max_disk", 0))
    if (picture := given.get("clip_from")) == "":
        raise UsageError("clip_from is empty; name an image output, or give None to copy the source")
    span = float(given.get("clip_before", 5)), float(given.get("clip_after", 5))
    for events, path in (given.get("clips") or {}).items():
        options.add_clip(events, path_of(path), picture or "", *span)
    return options


def writes_files(given: JobKeywords) -> bool:
    return any(given.get(keyword) for keyword in ("save", "results", "summary", "publish", "clips"))
