"""Generated scenes from fixed cameras, with a detector's usual faults, as sequences in MOTChallenge's layout."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT, RATE, FRAMES = 1920, 1080, 30, 450
Boxes = NDArray[np.float64]
"""Rows of x, y, width and height."""
Scene = Callable[[np.random.Generator], Iterator[Boxes]]
"""Gives the boxes of all its things on each frame, also of those outside the picture."""


def people(random: np.random.Generator, count: int, speed: float, steady_seconds: float) -> Iterator[Boxes]:
    """Each drifts from one velocity to another, on a ground that is seen at a slant. `speed` is in heights a second."""
    feet = random.uniform((-400, 150), (WIDTH + 400, HEIGHT + 200), (count, 2))
    build = random.uniform(0.85, 1.15, (count, 2))
    pace = speed * random.choice([0.1, 1, 1, 1.2], (count, 1))
    velocity = random.normal(size=(count, 2))
    kept = np.exp(-1 / RATE / steady_seconds)
    while True:
        height = np.clip(60 + 0.18 * feet[:, 1], 40, None) * build[:, 1]
        width = 0.38 * height * build[:, 0]
        yield np.column_stack([feet[:, 0] - width / 2, feet[:, 1] - height, width, height])
        velocity = kept * velocity + np.sqrt(1 - kept**2) * random.normal(size=(count, 2))
        feet += velocity * pace * height[:, None] * (1, 0.4) / RATE


def plaza(random: np.random.Generator) -> Iterator[Boxes]:
    return people(random, 60, 0.5, 20)


def court(random: np.random.Generator) -> Iterator[Boxes]:
    return people(random, 24, 1.1, 1.5)


def road(random: np.random.Generator) -> Iterator[Boxes]:
    """Four lanes from above, whose cars do two to five of their lengths a second."""
    lane = np.repeat(np.arange(4), 12)
    speed = (random.uniform(300, 750, 4) * (1, 1, -1, -1))[lane]
    arrival = np.cumsum(random.uniform(1.2, 3, (4, 12)), axis=1).ravel() - 5
    size = random.uniform((130, 60), (180, 75), (len(lane), 2))
    top = 330 + 100 * lane + random.normal(0, 6, len(lane))
    for frame in range(FRAMES):
        yield np.column_stack([np.where(speed > 0, -180, WIDTH) + speed * (frame / RATE - arrival), top, size])


def visible_share(boxes: Boxes) -> NDArray[np.float64]:
    """What the boxes that stand lower in the picture leave of each."""
    low, high = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
    shared = np.clip(np.minimum(high[:, None], high) - np.maximum(low[:, None], low), 0, None).prod(axis=2)
    in_front = high[:, None, 1] < high[:, 1]
    return np.asarray((1 - in_front * shared / boxes[:, 2:].prod(axis=1)[:, None]).prod(axis=1))


def detect(boxes: Boxes, errors: Boxes, random: np.random.Generator) -> NDArray[np.float64]:
    """Rows of a box and a score. What is hidden scores less, is placed worse, and is often missed."""
    visible = visible_share(boxes)
    scores = np.clip(0.92 * np.minimum(1.7 * visible, 1) + 0.05 * errors[:, 4], 0, 0.98)
    spread = (0.015 + 0.07 * (1 - visible))[:, None] * np.tile(boxes[:, 2:], 2)
    edges = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]]) + errors[:, :4] * spread
    found = np.column_stack([edges[:, :2], edges[:, 2:] - edges[:, :2], scores])
    found = found[(scores >= 0.1) & (random.random(len(boxes)) > 0.02 + 0.3 * (1 - visible) ** 2)]
    false = found[random.random(len(found)) < 0.12]
    false[:, :2] += random.normal(0, 0.4, (len(false), 2)) * false[:, 2:4]
    false[:, 2:4] *= random.uniform(0.6, 1.2, (len(false), 2))
    false[:, 4] = np.minimum(0.1 + random.exponential(0.12, len(false)), 0.9)
    return np.vstack([found, false])


def write(scene: Scene, seed: int, parent: Path) -> None:
    random = np.random.default_rng(seed)
    truth, detections = [], []
    errors = np.zeros((1, 5))
    for frame, boxes in zip(range(1, FRAMES + 1), scene(random), strict=False):
        # A detector errs alike on frames that look alike.
        errors = 0.7 * errors + 0.7 * random.normal(size=(len(boxes), 5))
        centres = boxes[:, :2] + boxes[:, 2:] / 2
        shown = np.flatnonzero(((centres > 0) & (centres < (WIDTH, HEIGHT))).all(axis=1))
        truth += [(frame, index + 1, *boxes[index], 1, 1, 1) for index in shown]
        detections += [(frame, -1, *row) for row in detect(boxes[shown], errors[shown], random)]
    folder = parent / f"{scene.__name__}-{seed}"
    for name, rows in {"gt": truth, "det": detections}.items():
        (folder / name).mkdir(parents=True)
        np.savetxt(folder / name / f"{name}.txt", np.array(rows), "%.6g", ",")
    (folder / "seqinfo.ini").write_text(f"[Sequence]\nframeRate={RATE}\nseqLength={FRAMES}\n")


def write_all(seeds: range, parent: Path) -> None:
    for scene in (plaza, court, road):
        for seed in seeds:
            write(scene, seed, parent)
