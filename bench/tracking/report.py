"""The tables of `./dev bench tracking`. It runs in the peers' environment, with the data's folder as its argument."""

import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import scenes
from contestants import CONTESTANTS, Contestant, skerry
from scoring import Clip, score

# The tracker's constants were fitted with seed 1.
SEEDS = range(100, 102)


def print_scores(title: str, clips: Sequence[Clip], contestants: dict[str, Contestant]) -> None:
    print(f"\n{title:<44}  HOTA  MOTA  IDF1 switches   HOTA of {', '.join(clip.name for clip in clips)}")
    for name, contestant in contestants.items():
        scores = score(clips, [contestant(clip.detections, clip.rate)[0] for clip in clips])
        total = scores["COMBINED_SEQ"]
        each = " ".join(f"{scores[clip.name].hota:5.1f}" for clip in clips)
        print(f"  {name:<42} {total.hota:5.1f} {total.mota:5.1f} {total.idf1:5.1f} {total.switches:8}  {each}")


def compare(title: str, folder: Path) -> None:
    clips = [Clip.read(info.parent) for info in sorted(folder.rglob("seqinfo.ini"))]
    variants: dict[str, Contestant] = {
        "Skerry without confirm": skerry,
        "Skerry, given only every fifth frame": partial(skerry, confirm=True, every=5),
    }
    print_scores(f"{title}, every frame", clips, CONTESTANTS | variants)
    print_scores(f"{title}, every fifth frame", [clip.thinned(5) for clip in clips], CONTESTANTS)
    print_scores(f"{title}, two frames a second", [clip.thinned(round(clip.rate / 2)) for clip in clips], CONTESTANTS)


def crowd(count: int, frames: int) -> Clip:
    """People of 20x50 who walk about in a picture of 1920x1080, and so often overlap. One box in ten is weak."""
    random = np.random.default_rng(0)
    start, velocity = random.uniform(0, (1900, 1030), (count, 2)), random.normal(0, 0.8, (count, 2))
    detections, truth = [], []
    for frame in range(frames):
        corners = start + frame * velocity
        boxes = np.hstack([corners, corners + np.array([20, 50])]) + random.normal(0, 0.5, (count, 4))
        scores = np.where(random.random(count) < 0.1, 0.3, random.uniform(0.7, 0.95, count))
        detections.append(np.column_stack([boxes, scores]))
        truth += [(frame + 1, index + 1, x, y, 20, 50, 1, 1, 1) for index, (x, y) in enumerate(corners)]
    return Clip("crowd", 30, detections, np.array(truth))


def time_crowd(count: int = 1000, frames: int = 60) -> None:
    clip = crowd(count, frames)
    print(f"\n{count} regions on one thread   ms a frame   times Skerry's   HOTA switches")
    runs = {name: [run(clip.detections, clip.rate) for _ in range(3)] for name, run in CONTESTANTS.items()}
    least = {name: min(seconds for _, seconds in each) for name, each in runs.items()}
    for name, each in runs.items():
        total = score([clip], [each[0][0]])["crowd"]
        ratio = least[name] / least["Skerry"]
        print(f"  {name:<26} {1000 * least[name] / frames:10.2f} {ratio:16.1f} {total.hota:6.1f} {total.switches:8}")


if len(sys.argv) > 1:
    compare("Given sequences", Path(sys.argv[1]))
with tempfile.TemporaryDirectory() as generated:
    scenes.write_all(SEEDS, Path(generated))
    compare("Generated scenes", Path(generated))
time_crowd()
