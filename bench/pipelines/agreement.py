"""Whether two programs found the same faces, so that their speeds compare."""

import json
import math
import statistics
from pathlib import Path
from typing import Any

Face = dict[str, Any]
Frames = list[list[Face]]

# Peers round their crops to whole pixels and convert colour before they scale, so none is exact.
POINT_TOLERANCE = 0.03
ANGLE_TOLERANCE = 3
LONE_FACES = 0.05


def read_lines(path: Path) -> list[Any]:
    with path.open() as lines:
        return [json.loads(line) for line in lines]


def skerry_faces(results: Path, output: str) -> Frames:
    frames = []
    for line in read_lines(results):
        faces = line["outputs"][output]
        for face, angles in zip(faces, line["outputs"].get("angles", []), strict=False):
            face["angles"] = angles
        frames.append(faces)
    return frames


def distance(one: Face, other: Face) -> float:
    """The mean distance between their points, as a share of the diagonal of the points' bounds."""
    xs, ys = zip(*one["points"], strict=True)
    pairs = zip(one["points"], other["points"], strict=True)
    return statistics.fmean(math.dist(a, b) for a, b in pairs) / math.hypot(max(xs) - min(xs), max(ys) - min(ys))


def agree(name: str, ours: Frames, theirs: Frames) -> bool:
    pairs = []
    for my_faces, their_faces in zip(ours, theirs, strict=True):
        for face in my_faces:
            pairs += [(face, other) for other in their_faces if distance(face, other) < 0.25][:1]
    total = sum(map(len, ours + theirs))
    lone = (total - 2 * len(pairs)) / max(total, 1)
    points = statistics.fmean([distance(*pair) for pair in pairs] or [0])
    turns = [math.dist(a["angles"], b["angles"]) for a, b in pairs if "angles" in a]
    angles = statistics.fmean(turns or [0])
    about_angles = f", angles by {angles:.1f} degrees" if turns else ""
    print(f"  {name}: points differ by {points:.2%}{about_angles}; {lone:.1%} of faces are found by one side only.")
    return points <= POINT_TOLERANCE and angles <= ANGLE_TOLERANCE and lone <= LONE_FACES
