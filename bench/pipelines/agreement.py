"""Whether two programs found the same faces, so that their speeds compare."""

import json
import math
import statistics
from pathlib import Path
from typing import Any

Face = dict[str, Any]
Frames = list[list[Face]]

ANGLE_TOLERANCE = 3
LONE_FACES = 0.05
MESH_POINTS = 468
# The points of MediaPipe's mesh at the two edges of the face, beside the ears.
MESH_EDGES = (234, 454)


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


def size_of(face: Face) -> float:
    """A mesh's width, however it is turned; for a few landmarks, the diagonal of their bounds."""
    if len(face["points"]) == MESH_POINTS:
        return math.dist(*(face["points"][edge] for edge in MESH_EDGES))
    xs, ys = zip(*face["points"], strict=True)
    return math.hypot(max(xs) - min(xs), max(ys) - min(ys))


def distance(one: Face, other: Face) -> float:
    """The mean distance between their points, as a share of the face's size."""
    pairs = zip(one["points"], other["points"], strict=True)
    return statistics.fmean(math.dist(a, b) for a, b in pairs) / size_of(one)


def agree(name: str, ours: Frames, theirs: Frames, tolerance: float) -> bool:
    pairs = []
    for my_faces, their_faces in zip(ours, theirs, strict=True):
        for face in my_faces:
            pairs += [(face, other) for other in their_faces if distance(face, other) < 0.25][:1]
    if not pairs:
        print(f"  {name}: no face is found by both sides.")
        return False
    total = sum(map(len, ours + theirs))
    lone = (total - 2 * len(pairs)) / total
    distances = [distance(*pair) for pair in pairs]
    points = statistics.fmean(distances)
    turns = [math.dist(a["angles"], b["angles"]) for a, b in pairs if "angles" in a]
    angles = statistics.fmean(turns or [0])
    about_points = f"points differ by {points:.2%} of the face, and {max(distances):.1%} on the worst"
    about_angles = f"; angles by {angles:.1f} degrees" if turns else ""
    print(f"  {name}: {about_points}{about_angles}; {lone:.1%} of faces are found by one side only.")
    return points <= tolerance and angles <= ANGLE_TOLERANCE and lone <= LONE_FACES
