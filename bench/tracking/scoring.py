"""Sequences in MOTChallenge's layout, and TrackEval's scores of tracks on them."""

import configparser
import contextlib
import io
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import trackeval
from contestants import Rows
from numpy.typing import NDArray

LOWEST_SCORE = 0.1


@dataclass
class Clip:
    name: str
    rate: float
    detections: list[Rows]
    truth: NDArray[np.float64]
    """The rows of its gt.txt."""

    @staticmethod
    def read(folder: Path) -> "Clip":
        info = configparser.ConfigParser()
        info.read(folder / "seqinfo.ini")
        rows = np.loadtxt(folder / "det/det.txt", delimiter=",", ndmin=2)
        rows = rows[rows[:, 6] >= LOWEST_SCORE]
        boxes = np.column_stack([rows[:, 2:4], rows[:, 2:4] + rows[:, 4:6], rows[:, 6]])
        frames = [boxes[rows[:, 0] == index + 1] for index in range(info.getint("Sequence", "seqLength"))]
        truth = np.loadtxt(folder / "gt/gt.txt", delimiter=",", ndmin=2)
        return Clip(folder.name, info.getfloat("Sequence", "frameRate"), frames, truth)

    def thinned(self, step: int) -> "Clip":
        """Only each `step`th frame, as a slower camera would have filmed it."""
        truth = self.truth[(self.truth[:, 0] - 1) % step == 0]
        truth[:, 0] = (truth[:, 0] - 1) // step + 1
        return replace(self, rate=self.rate / step, detections=self.detections[::step], truth=truth)


@dataclass
class Score:
    hota: float
    mota: float
    idf1: float
    switches: int


def score(clips: Sequence[Clip], tracks: Sequence[list[Rows]]) -> dict[str, Score]:
    """For each clip by its name, and for "COMBINED_SEQ"."""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        Path(folder, "tracker/data").mkdir(parents=True)
        for clip, frames in zip(clips, tracks, strict=True):
            Path(folder, clip.name, "gt").mkdir(parents=True)
            np.savetxt(Path(folder, clip.name, "gt/gt.txt"), clip.truth, "%.8g", ",")
            rows = [
                (index + 1, track, x1, y1, x2 - x1, y2 - y1, 1, -1, -1, -1)
                for index, frame in enumerate(frames)
                for x1, y1, x2, y2, track in frame
            ]
            np.savetxt(Path(folder, "tracker/data", f"{clip.name}.txt"), rows, "%.8g", ",")
        dataset = trackeval.datasets.MotChallenge2DBox(
            {
                "GT_FOLDER": folder,
                "TRACKERS_FOLDER": folder,
                "TRACKERS_TO_EVAL": ["tracker"],
                "SKIP_SPLIT_FOL": True,
                "SEQ_INFO": {clip.name: len(clip.detections) for clip in clips},
            }
        )
        quiet = dict.fromkeys(["OUTPUT_SUMMARY", "OUTPUT_DETAILED", "PLOT_CURVES"], False) | {"LOG_ON_ERROR": None}
        metrics = [trackeval.metrics.HOTA(), trackeval.metrics.CLEAR(), trackeval.metrics.Identity()]
        results, _ = trackeval.Evaluator(quiet).evaluate([dataset], metrics)
    scores = {}
    for name, classes in results["MotChallenge2DBox"]["tracker"].items():
        of = classes["pedestrian"]
        shares = of["HOTA"]["HOTA"].mean(), of["CLEAR"]["MOTA"], of["Identity"]["IDF1"]
        scores[name] = Score(100 * shares[0], 100 * shares[1], 100 * shares[2], int(of["CLEAR"]["IDSW"]))
    return scores
