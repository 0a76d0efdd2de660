"""Each tracker as one function from a sequence's detections to its tracks, and the seconds that those took."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import supervision as sv
import trackers
from numpy.typing import NDArray

import skerry as sk

Rows = NDArray[np.float64]
"""One frame's rows of x1, y1, x2, y2, and then a score for detections or an id for tracks."""
Contestant = Callable[[Sequence[Rows], float], tuple[list[Rows], float]]


def skerry(frames: Sequence[Rows], rate: float, every: int = 1, **options: Any) -> tuple[list[Rows], float]:
    found = sk.input("found")
    tracks = sk.track(sk.every(found, n=every), **options).named("tracks")  # type: ignore[attr-defined]
    feed = [(sk.Regions(rows[:, :4], scores=rows[:, 4]), index / rate) for index, rows in enumerate(frames)]
    with sk.compile(found, [tracks], threads=1).stream(feed) as stream:
        given = [np.column_stack([result["tracks"].boxes, result["tracks"].ids]) for result in stream]
        return given, sum(island["seconds"] for island in stream.stats()["islands"])


def peer(kind: Any, frames: Sequence[Rows], rate: float) -> tuple[list[Rows], float]:
    """With its defaults, and the rate that its manual asks for. It has no pictures, and marks unconfirmed boxes -1."""
    tracker = kind(frame_rate=rate)
    feed = [sv.Detections(rows[:, :4], confidence=rows[:, 4], class_id=np.zeros(len(rows), int)) for rows in frames]
    start = time.perf_counter()
    results = [tracker.update(detections) for detections in feed]
    seconds = time.perf_counter() - start
    given = [np.column_stack([each.xyxy, each.tracker_id]) if len(each) else np.empty((0, 5)) for each in results]
    return [rows[rows[:, 4] >= 0] for rows in given], seconds


CONTESTANTS: dict[str, Contestant] = {
    "ByteTrack": partial(peer, trackers.ByteTrackTracker),
    "OC-SORT": partial(peer, trackers.OCSORTTracker),
    "BoT-SORT": partial(peer, trackers.BoTSORTTracker),
    "Skerry": partial(skerry, confirm=True),
}
