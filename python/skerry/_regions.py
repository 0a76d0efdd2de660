"""A list of regions, as one array for each thing that is known of them."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import UsageError

# For each column of fixed width: the element type, the shape of one entry, and what stands for "not known".
FIXED: dict[str, tuple[type, tuple[int, ...], float]] = {
    "boxes": (np.float32, (4,), np.nan),
    "scores": (np.float32, (), np.nan),
    "classes": (np.int64, (), -1),
    "ids": (np.int64, (), -1),
    "ages": (np.float32, (), np.nan),
    "predicted": (np.bool_, (), False),
    "parents": (np.int64, (), -1),
    "_lifetimes": (np.float32, (), np.nan),
    "_first_boxes": (np.float32, (4,), np.nan),
    "_followed": (np.bool_, (), False),
    "_maps": (np.float64, (3, 3), np.nan),
    "_frame_sizes": (np.int64, (2,), -1),
}
# The columns that have an entry for each point, with that entry's shape.
PER_POINT: dict[str, tuple[int, ...]] = {"points": (2,), "point_depths": (), "point_scores": ()}


def objects(entries: Sequence[object]) -> NDArray[Any]:
    return np.fromiter(entries, object, len(entries))


def stacked(rows: Sequence[NDArray[np.float32]], entry: tuple[int, ...]) -> NDArray[Any]:
    """One array if the rows are equally long, and else an array of arrays."""
    if len({len(row) for row in rows}) > 1:
        return objects(rows)
    return np.array(rows, np.float32).reshape(len(rows), len(rows[0]) if rows else 0, *entry)


class Regions:
    """N regions of a picture. Index it as an array, as in `faces[faces.scores > 0.9]`.

    What is not known is NaN, -1, "" or None. A region that was skipped keeps its place, with a box of NaN.
    """

    boxes: NDArray[np.float32]
    """N x 4: x1, y1, x2, y2. Of a turned region, the bounds of its corners."""
    scores: NDArray[np.float32]
    classes: NDArray[np.int64]
    labels: NDArray[Any]
    points: NDArray[Any]
    """N x K x 2. Where the regions differ in K, as contours do, an array of N arrays."""
    point_depths: NDArray[Any]
    point_scores: NDArray[Any]
    masks: NDArray[Any]
    """For each region, a gray picture that is stretched over it."""
    ids: NDArray[np.int64]
    ages: NDArray[np.float32]
    """Seconds since each id's track began."""
    predicted: NDArray[np.bool_]
    """Whether no detector saw it on this frame, so that its place is worked out from other frames."""
    parents: NDArray[np.int64]
    """The index of the region that each was found in."""
    _maps: NDArray[np.float64]

    def __init__(
        self,
        boxes: ArrayLike = (),
        *,
        scores: ArrayLike | None = None,
        classes: ArrayLike | None = None,
        labels: Sequence[str] | None = None,
        points: Sequence[ArrayLike] | NDArray[Any] | None = None,
        ids: ArrayLike | None = None,
    ) -> None:
        rows = np.atleast_2d(boxes) if np.size(boxes) else np.empty((0, 4))
        count = len(rows)
        for name, (dtype, entry, unknown) in FIXED.items():
            setattr(self, name, np.full((count, *entry), unknown, dtype))
        for name, entry in PER_POINT.items():
            setattr(self, name, np.empty((count, 0, *entry), np.float32))
        self.labels = objects([""] * count if labels is None else labels)
        self.masks = objects([None] * count)
        for name, given in {"boxes": rows, "scores": scores, "classes": classes, "ids": ids}.items():
            if given is not None:
                setattr(self, name, np.array(given, FIXED[name][0]))
        if points is not None:
            each = [np.asarray(row, np.float32) for row in points]
            if any(row.size and row.shape[1:] != (2,) for row in each):
                raise UsageError("each region's points must be rows of x, y")
            self.points = stacked(each, (2,))
        check(self)

    @property
    def corners(self) -> NDArray[np.float32]:
        """N x 4 x 2: from each region's own top left, clockwise."""
        square = np.array([[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]])
        mapped = square @ self._maps.transpose(0, 2, 1)
        turned = (mapped[..., :2] / mapped[..., 2:]).astype(np.float32)
        bounds = np.concatenate([turned.min(axis=1), turned.max(axis=1)], axis=1)
        # A box that was changed outranks the map that it came from.
        kept = np.isclose(bounds, self.boxes, atol=1e-3).all(axis=1)
        return np.where(kept[:, None, None], turned, self.boxes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]])

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NDArray[Any]:
            """A result's arrays are made when they are first read, since most never are."""
            if name not in COLUMNS:
                raise AttributeError(f"regions have no '{name}'")
            return vars(self).setdefault(name, _column(name, *self._unread))

    def __getstate__(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self, name) for name in COLUMNS}

    def __dir__(self) -> list[str]:
        return [*COLUMNS, "corners"]

    def __len__(self) -> int:
        return len(self.boxes)

    def __getitem__(self, index: int | slice | Sequence[int] | NDArray[Any]) -> "Regions":
        chosen = np.atleast_1d(np.arange(len(self))[index])
        part = Regions.__new__(Regions)
        vars(part).update({name: np.asarray(getattr(self, name))[chosen] for name in COLUMNS})
        return part

    def __iter__(self) -> Iterator["Regions"]:
        return (self[index : index + 1] for index in range(len(self)))

    def __repr__(self) -> str:
        return f"<{len(self)} regions, boxes {np.array2string(self.boxes, precision=1)}>"


COLUMNS = (*FIXED, *PER_POINT, "labels", "masks")


def check(regions: Regions) -> None:
    """The arrays are the user's to replace, so this runs before each use."""
    count = len(regions)
    for name in COLUMNS:
        column = getattr(regions, name)
        shape, wanted = (np.shape(column), (count, *FIXED[name][1])) if name in FIXED else ((len(column),), (count,))
        if shape != wanted:
            raise UsageError(f"the {name.lstrip('_')} of {count} regions have the shape {shape}; give {wanted}")
    for points, *others in zip(regions.points, regions.point_depths, regions.point_scores, strict=True):
        if any(len(other) not in (0, len(points)) for other in others):
            raise UsageError("a region's point_depths and point_scores must be empty, or one for each of its points")


def from_columns(doubles: dict[str, bytes], labels: list[str], masks: Sequence[object]) -> Regions:
    if not labels:
        return Regions()
    regions = Regions.__new__(Regions)
    vars(regions)["_unread"] = doubles, labels, masks
    return regions


def _column(name: str, doubles: dict[str, bytes], labels: list[str], masks: Sequence[object]) -> NDArray[Any]:
    if name in FIXED:
        dtype, entry, _ = FIXED[name]
        return np.ndarray((len(labels), *entry), buffer=doubles[name.lstrip("_")]).astype(dtype)
    if name not in PER_POINT:
        return objects(labels if name == "labels" else masks)
    counts = memoryview(doubles["counts"]).cast("d")
    lengths = [int(length) for length in counts[list(PER_POINT).index(name) :: len(PER_POINT)]]
    flat = np.ndarray((sum(lengths), *PER_POINT[name]), buffer=doubles[name]).astype(np.float32)
    if len(set(lengths)) == 1:
        return flat.reshape(len(labels), lengths[0], *PER_POINT[name])
    return objects(np.split(flat, np.cumsum(lengths[:-1])))


def columns_of(regions: Regions, index: int) -> dict[str, list[float]]:
    return {
        name.lstrip("_"): np.asarray(getattr(regions, name)[index], np.float64).ravel().tolist()
        for name in (*FIXED, *PER_POINT)
    }
