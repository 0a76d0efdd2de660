"""Differences between Skerry's results and a publisher's, each with its bound.

`ours` and `theirs` have an entry for each picture. A comparison with nothing to compare fails.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

# A region with the keys of Skerry's results. Theirs has `box` or `corners`, and whichever others are to be compared.
Region = Mapping[str, Any]


@dataclass(frozen=True)
class Difference:
    what: str
    worst: float
    bound: float
    unit: str = ""

    @property
    def within_bound(self) -> bool:
        return self.worst <= self.bound

    def __str__(self) -> str:
        text = (
            f"{float(f'{self.worst:.2g}'):g}{self.unit} ({f'{self.bound:g}' if self.bound < math.inf else 'no bound'})"
        )
        return text if self.within_bound else f"**{text}**"


def largest(values: Iterable[float]) -> float:
    """Unlike `max`, it passes a NaN on, and is infinite for no values."""
    return float(np.max(list(values) or [math.inf]))


def gap(ours: Any, theirs: Any) -> float:
    """The largest difference between two arrays; infinite if they are empty or differ in shape."""
    a, b = np.asarray(ours, dtype=np.float64), np.asarray(theirs, dtype=np.float64)
    return float(np.abs(a - b).max()) if a.shape == b.shape and a.size else math.inf


def numbers(what: str, ours: Iterable[Any], theirs: Iterable[Any], bound: float, unit: str = "") -> list[Difference]:
    """Arrays, element by element: points, angles or pixels."""
    return [Difference(what, largest(gap(a, b) for a, b in zip(ours, theirs, strict=True)), bound, unit)]


def vectors(ours: Iterable[Any], theirs: Iterable[Any], bound: float) -> list[Difference]:
    """By their cosine distance."""
    pairs = [(np.ravel(a).astype(float), np.ravel(b).astype(float)) for a, b in zip(ours, theirs, strict=True)]
    distances = [abs(1 - a @ b / np.linalg.norm(a) / np.linalg.norm(b)) for a, b in pairs]
    return [Difference("vectors' cosine distance", largest(distances), bound)]


def classes(ours: Sequence[Any], theirs: Sequence[Any], score: float, top: int = 5) -> list[Difference]:
    """`ours` is what `classify` gives, and `theirs` every class's score. Classes that they score alike may swap."""
    wrong, gaps = 0, []
    for mine, scores in zip(ours, map(np.ravel, theirs), strict=True):
        ranked = scores[[entry["class"] for entry in mine[:top]]]
        wrong += not np.array_equal(ranked, np.sort(scores)[::-1][:top])
        gaps.append(gap([entry["score"] for entry in mine[:top]], ranked))
    what = "best class" if top == 1 else f"best {top} classes in order"
    return [Difference(what, wrong, 0, " wrong"), Difference("scores", largest(gaps), score)]


def texts(ours: Sequence[Sequence[str]], theirs: Sequence[Sequence[str]], wrong: int = 0) -> list[Difference]:
    """Each picture's lines, in their order."""
    pairs = [pair for mine, others in zip(ours, theirs, strict=True) for pair in zip_longest(mine, others)]
    count = sum(a != b for a, b in pairs) if pairs else math.inf
    return [Difference(f"{sum(map(len, theirs))} lines of text", count, wrong, " wrong")]


def masks(ours: Iterable[Any], theirs: Iterable[Any], percent: float) -> list[Difference]:
    """Arrays of booleans or of classes, by the share of a picture's pixels that differ."""
    pairs = [(np.asarray(a), np.asarray(b)) for a, b in zip(ours, theirs, strict=True)]
    shares = [100 * float((a != b).mean()) if a.shape == b.shape else math.inf for a, b in pairs]
    return [Difference("masks", largest(shares), percent, "% of pixels")]


def mask_of(region: Region) -> NDArray[np.bool_]:
    """Decodes COCO's run lengths, which go down the columns and start with background."""
    counts = region["mask"]["counts"]
    return np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(region["mask"]["size"], order="F")


def outline_gap(ours: Region, theirs: Region) -> float:
    if "corners" not in theirs:
        return gap(ours["box"], theirs["box"])
    x1, y1, x2, y2 = ours["box"]
    corners = ours.get("corners", [[x1, y1], [x2, y1], [x2, y2], [x1, y2]])
    return largest(min(gap(corner, other) for other in corners) for corner in theirs["corners"])


def size_of(region: Region) -> float:
    """Its longer side."""
    outline = np.asarray(region["corners" if "corners" in region else "box"]).reshape(-1, 2)
    return float(np.ptp(outline, axis=0).max())


def match(ours: Sequence[Region], theirs: Sequence[Region]) -> tuple[list[tuple[Region, Region]], list[Region]]:
    """Pairs regions of one class, nearest first and within half their size. Also gives those that are left over."""
    candidates = [
        (outline_gap(a, b) + abs(a.get("score", 0) - b.get("score", 0)), i, j)
        for i, a in enumerate(ours)
        for j, b in enumerate(theirs)
        if all(a.get(key) == b[key] for key in ("class", "label") if key in b) and outline_gap(a, b) <= size_of(b) / 2
    ]
    free_ours, free_theirs, pairs = dict(enumerate(ours)), dict(enumerate(theirs)), []
    for _, i, j in sorted(candidates):
        if i in free_ours and j in free_theirs:
            pairs.append((free_ours.pop(i), free_theirs.pop(j)))
    return pairs, [*free_ours.values(), *free_theirs.values()]


def regions(
    ours: Sequence[Sequence[Region]],
    theirs: Sequence[Sequence[Region]],
    distance: float,
    score: float = 0,
    *,
    relative: bool = False,
    mask_percent: float = 0,
) -> list[Difference]:
    """Every region must have its twin on the other side, with the same class and label.

    `distance` bounds corners and points: in pixels, or with `relative` in percent of the region's longer side.
    `mask_percent` bounds 1 - IoU, over all the masks together. Their `mask` is an array of booleans over the picture.
    """
    matches = [match(mine, others) for mine, others in zip(ours, theirs, strict=True)]
    pairs = [pair for paired, _ in matches for pair in paired]
    keys = {key for _, b in pairs for key in b}
    unit = "%" if relative else " px"

    def scaled(pixels: float, region: Region) -> float:
        return 100 * pixels / size_of(region) if relative else pixels

    found = [
        Difference(f"{sum(map(len, theirs))} regions", sum(len(left) for _, left in matches), 0, " unmatched"),
        Difference("corners", largest(scaled(outline_gap(a, b), b) for a, b in pairs), distance, unit),
    ]
    if "points" in keys:
        worst = largest(scaled(gap(a["points"], b["points"]), b) for a, b in pairs)
        found.append(Difference("points", worst, distance, unit))
    if scores := keys & {"score", "point_scores"}:
        found.append(Difference("scores", largest(gap(a[key], b[key]) for a, b in pairs for key in scores), score))
    if "mask" in keys:
        both = [(mask_of(a), b["mask"]) for a, b in pairs]
        overlap = np.divide(sum((a & b).sum() for a, b in both), sum((a | b).sum() for a, b in both))
        found.append(Difference("masks", 100 * (1 - float(overlap)), mask_percent, "%"))
    return found
