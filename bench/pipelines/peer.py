"""What the Python peers share: reading a video, timing, and the form of their results."""

import json
import queue
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import cv2
import numpy as np

Array = Any
Face = dict[str, Array]
T = TypeVar("T")


def frames_of(reader: cv2.VideoCapture, count: int) -> Iterator[Array]:
    for _ in range(count):
        found, frame = reader.read()
        if not found:
            return
        yield frame


def on_a_thread(items: Iterable[T], ahead: int = 4) -> Iterator[T]:
    """Makes the items on a thread of their own. OpenCV lets go of the interpreter's lock while it works."""
    ready: queue.Queue[T | None] = queue.Queue(ahead)

    def produce() -> None:
        try:
            for item in items:
                ready.put(item)
        finally:
            ready.put(None)

    threading.Thread(target=produce, daemon=True).start()
    while (item := ready.get()) is not None:
        yield item


def timed(results: Iterable[T]) -> list[T]:
    """Takes all the frames' results, and prints what that cost."""
    start, processor_start = time.perf_counter(), time.process_time()
    found = list(results)
    seconds, processor_seconds = time.perf_counter() - start, time.process_time() - processor_start
    print(json.dumps({"frames": len(found), "seconds": seconds, "processor_seconds": processor_seconds}))
    return found


def write_faces(frames: Iterable[list[Face]], path: str) -> None:
    with open(path, "w") as file:
        for faces in frames:
            print(json.dumps(faces, default=np.ndarray.tolist), file=file)
