"""The recipes hands, pose and face_mesh, against MediaPipe's solutions with the models of its wheel.

MediaPipe shrinks a picture by reading the first pixel of each block, and Skerry its centre. The clip's face and hands
are near the detectors' limits, so those pixels often decide what is found. Single pictures are therefore also compared
as blocks of 3x3 equal pixels, one block for each of the detector's. Tracking is compared on the clip as it is.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import compare
import mediapipe
import numpy as np
from compare import Difference
from harness import Bench, Row
from PIL import Image

ENVIRONMENT = "mp"
PACKAGES = ["mediapipe==0.10.21"]

CLIP = "asl_book.mkv"
MODULES = Path(mediapipe.__file__).parent / "modules"
MODELS = {
    "hands": {
        "palm_detector": "palm_detection/palm_detection_full",
        "hand_landmarker": "hand_landmark/hand_landmark_full",
    },
    "pose": {"pose_detector": "pose_detection/pose_detection", "pose_landmarker": "pose_landmark/pose_landmark_full"},
    "face_mesh": {
        "blazeface": "face_detection/face_detection_short_range",
        "face_landmarker": "face_landmark/face_landmark",
        "attention_mesh": "face_landmark/face_landmark_with_attention",
    },
}
Found = list[dict[str, Any]]


def region_of(marks: Any, pixels: Any) -> dict[str, Any]:
    height, width, _ = pixels.shape
    points = [[mark.x * width, mark.y * height] for mark in marks.landmark]
    return {"points": points, "point_depths": [mark.z * width for mark in marks.landmark]}


def their_hands(video: bool) -> Callable[[Any], Found]:
    solution = mediapipe.solutions.hands.Hands(static_image_mode=not video)

    def find(pixels: Any) -> Found:
        result = solution.process(pixels)
        hands = zip(result.multi_hand_landmarks or [], result.multi_handedness or [], strict=True)
        return [{**region_of(marks, pixels), "label": side.classification[0].label} for marks, side in hands]

    return find


def their_pose(video: bool) -> Callable[[Any], Found]:
    solution = mediapipe.solutions.pose.Pose(static_image_mode=not video, smooth_landmarks=False)

    def find(pixels: Any) -> Found:
        marks = solution.process(pixels).pose_landmarks
        if not marks:
            return []
        return [{**region_of(marks, pixels), "point_scores": [mark.visibility for mark in marks.landmark]}]

    return find


def their_faces(video: bool, refined: bool = False) -> Callable[[Any], Found]:
    solution = mediapipe.solutions.face_mesh.FaceMesh(
        static_image_mode=not video, max_num_faces=1 if video else 10, refine_landmarks=refined
    )
    return lambda pixels: [region_of(marks, pixels) for marks in solution.process(pixels).multi_face_landmarks or []]


def point_error(ours: Any, theirs: Any, key: str = "points") -> float:
    """The mean distance, in percent of the longer side of their points' bounds."""
    gaps = (np.asarray(ours[key]) - theirs[key]).reshape(len(theirs[key]), -1)
    return float(100 * np.linalg.norm(gaps, axis=1).mean() / np.ptp(theirs["points"], axis=0).max())


def median(values: Sequence[float]) -> float:
    return float(np.median(values)) if values else math.inf


def paired(ours: Sequence[Found], theirs: Sequence[Found]) -> list[tuple[Any, Any]]:
    pairs = []
    for mine, others in zip(ours, theirs, strict=True):
        free = list(mine)
        for other in others:
            nearest = min(free, key=partial(point_error, theirs=other), default=None)
            if nearest is not None and point_error(nearest, other) < 50:
                free.remove(nearest)
                pairs.append((nearest, other))
    return pairs


def differences(ours: Sequence[Found], theirs: Sequence[Found], percent: float) -> list[Difference]:
    """By medians and shares, since on a blurred frame a score that is near the threshold may fall on either side."""
    pairs, total = paired(ours, theirs), sum(map(len, theirs))
    unmatched = total + sum(map(len, ours)) - 2 * len(pairs)
    found = [
        Difference(f"{total} regions", 100 * unmatched / total if total else math.inf, 10, "% unmatched"),
        Difference("points' median", median([point_error(a, b) for a, b in pairs]), percent, "%"),
        Difference("depths' median", median([point_error(a, b, "point_depths") for a, b in pairs]), 2 * percent, "%"),
    ]
    if pairs and "label" in pairs[0][1]:
        wrong = sum(a["label"] != b["label"] for a, b in pairs)
        found.append(Difference("labels", 100 * wrong / len(pairs), 5, "% wrong"))
    if pairs and "point_scores" in pairs[0][1]:
        gaps = [compare.gap(a["point_scores"], b["point_scores"]) for a, b in pairs]
        found.append(Difference("visibilities' median", median(gaps), 0.1))
    return found


def clip_frames(bench: Bench) -> list[Path]:
    # FFmpeg takes no expression with a term for each of them.
    return [*bench.frames(CLIP, range(55)), *bench.frames(CLIP, range(55, 109))]


@dataclass(frozen=True)
class Recipe:
    name: str
    theirs: Callable[[bool], Callable[[Any], Found]]
    percent: float
    # The square of the clip that single pictures show, and the side of the detector's input.
    square: tuple[int, int, int, int]
    side: int

    def both(self, function: str, pictures: list[Path], bench: Bench, clip: bool) -> tuple[list[Found], list[Found]]:
        find = self.theirs(function.startswith("track_"))
        pipeline = {
            "import": [self.name],
            "models": {name: {"path": MODULES / f"{path}.tflite"} for name, path in MODELS[self.name].items()},
            "steps": {"found": {"op": function, "in": "frame"}},
            "outputs": ["found"],
        }
        results = bench.run(pipeline, [bench.data(f"video/{CLIP}")] if clip else pictures)
        return [outputs["found"] for outputs in results], [find(np.asarray(Image.open(path))) for path in pictures]

    def on_pictures(self, function: str, bench: Bench) -> list[Difference]:
        pictures = []
        for frame in clip_frames(bench)[::3]:
            pictures.append(bench.folder / f"{self.name}-{frame.name}")
            small = Image.open(frame).crop(self.square).resize((self.side, self.side))
            small.resize((3 * self.side, 3 * self.side), Image.Resampling.NEAREST).save(pictures[-1], compress_level=1)
        return differences(*self.both(function, pictures, bench, clip=False), self.percent)

    def tracked(self, bench: Bench) -> list[Difference]:
        return differences(*self.both(f"track_{self.name}", clip_frames(bench), bench, clip=True), self.percent)

    def where_both_find(self, bench: Bench) -> list[Difference]:
        ours, theirs = self.both(self.name, clip_frames(bench), bench, clip=True)
        errors = [point_error(a, b) for a, b in paired(ours, theirs)]
        counts = f"both find {len(errors)}, of our {sum(map(len, ours))} and their {sum(map(len, theirs))}"
        return [Difference(f"points' median ({counts})", median(errors), self.percent, "%")]


HANDS = Recipe("hands", their_hands, 4, (204, 114, 396, 306), 192)
POSE = Recipe("pose", their_pose, 2, (80, 0, 560, 480), 224)
FACES = Recipe("face_mesh", their_faces, 1, (220, 50, 400, 230), 128)
CHECKS: dict[str, Callable[[Bench], list[Difference]]] = {
    "hands, in blocks of equal pixels": partial(HANDS.on_pictures, "hands"),
    "hands, each frame anew": HANDS.where_both_find,
    "hands, tracked": HANDS.tracked,
    "pose, in blocks of equal pixels": partial(POSE.on_pictures, "pose"),
    "pose, tracked": POSE.tracked,
    "face mesh, in blocks of equal pixels": partial(FACES.on_pictures, "face_mesh"),
    "face mesh, tracked": FACES.tracked,
    "attention mesh, in blocks of equal pixels": partial(
        replace(FACES, theirs=partial(their_faces, refined=True)).on_pictures, "refined_face_mesh"
    ),
}
ROWS = [Row(f"MediaPipe {name}", "trained", f"mediapipe {mediapipe.__version__}", run) for name, run in CHECKS.items()]
