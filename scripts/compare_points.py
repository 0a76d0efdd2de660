"""Fails unless two runs of the face mesh, given as files of results, have the same points."""

import json
import sys
from pathlib import Path

import numpy as np

# In pixels. Two kinds of processor add a model's floats in different orders.
TOLERANCE = 0.01


def points_in(path: str) -> np.ndarray:
    results = [json.loads(line) for line in Path(path).read_text().splitlines()]
    return np.array([face["points"] for result in results for face in result["outputs"]["mesh"]])


def main() -> int:
    ours, theirs = map(points_in, sys.argv[1:])
    if ours.size == 0 or ours.shape != theirs.shape:
        sys.exit(f"The runs found {len(ours)} and {len(theirs)} faces; they must find the same, and at least one.")
    largest = np.abs(ours - theirs).max()
    print(f"{ours.size // 2} points of {len(ours)} faces differ by at most {largest:.2g} pixels.")
    return not largest <= TOLERANCE


if __name__ == "__main__":
    sys.exit(main())
