"""The recipes hands, pose and face_mesh, against MediaPipe's solutions with the models of its wheel.

The clip's face and hands are near the detectors' limits, so one level of a pixel often decides what is found. MediaPipe
takes RGB, which FFmpeg makes by repeating chroma samples, and Skerry interpolates them in a video's own planes. So each
recipe is compared both on the same RGB frames and on the video file. The face mesh that searches each frame
of the file anew is past its bounds for that reason. So is MediaPipe against itself, with 19% unmatched and points 1.5%
apart, once FFmpeg interpolates (`-sws_flags bilinear+full_chroma_int+accurate_rnd`).
"""

import math
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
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
FRAMES = 109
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
        Difference("depths' median", median([point_error(a, b, "point_depths") for a, b in pairs]), percent, "%"),
    ]
    if pairs and "label" in pairs[0][1]:
        wrong = sum(a["label"] != b["label"] for a, b in pairs)
        found.append(Difference("labels", 100 * wrong / len(pairs), 5, "% wrong"))
    if pairs and "point_scores" in pairs[0][1]:
        gaps = [compare.gap(a["point_scores"], b["point_scores"]) for a, b in pairs]
        found.append(Difference("visibilities' median", median(gaps), 0.1))
    return found


def rgb_copy(bench: Bench, name: str, filters: str) -> Path:
    """The clip as lossless RGB."""
    path = bench.folder / f"{name}.mkv"
    if not path.exists():
        command = ["ffmpeg", "-nostdin", "-v", "error", "-i", str(bench.data(f"video/{CLIP}")), "-vf", filters]
        subprocess.run([*command, "-fps_mode", "passthrough", "-c:v", "ffv1", "-pix_fmt", "bgr0", path], check=True)
    return path


VIDEOS: dict[str, Callable[[Bench], Path]] = {
    "the video file": lambda bench: bench.data(f"video/{CLIP}"),
    "RGB frames": partial(rgb_copy, name="rgb", filters="format=rgb24"),
    # The left edge cuts the face, and no letterbox of this size is whole pixels.
    "RGB frames that cut the face": partial(rgb_copy, name="cut", filters="format=rgb24,crop=301:233:290:40"),
}


@dataclass(frozen=True)
class Recipe:
    title: str
    name: str
    function: str
    solution: Callable[[bool], Callable[[Any], Found]]

    def ours(self, bench: Bench, video: str, tracks: bool) -> list[Found]:
        pipeline = {
            "import": [self.name],
            "models": {name: {"path": MODULES / f"{path}.tflite"} for name, path in MODELS[self.name].items()},
            "steps": {"found": {"op": f"track_{self.function}" if tracks else self.function, "in": "frame"}},
            "outputs": ["found"],
        }
        return [outputs["found"] for outputs in bench.run(pipeline, [VIDEOS[video](bench)])]

    def theirs(self, bench: Bench, video: str, tracks: bool) -> list[Found]:
        find = self.solution(tracks)
        return [find(np.asarray(Image.open(path))) for path in bench.frames(VIDEOS[video](bench), range(FRAMES))]

    def row(self, video: str, percent: float, *, tracks: bool = False) -> Row:
        def check(bench: Bench) -> list[Difference]:
            return differences(self.ours(bench, video, tracks), self.theirs(bench, video, tracks), percent)

        name = f"MediaPipe {self.title}, {'tracked' if tracks else 'each frame anew'}, on {video}"
        return Row(name, "trained", f"mediapipe {mediapipe.__version__}", check)


HANDS = Recipe("hands", "hands", "hands", their_hands)
POSE = Recipe("pose", "pose", "pose", their_pose)
FACES = Recipe("face mesh", "face_mesh", "face_mesh", their_faces)
REFINED = Recipe("attention mesh", "face_mesh", "refined_face_mesh", partial(their_faces, refined=True))
ROWS = [
    *(
        recipe.row(video, percent, tracks=tracks)
        for recipe, percent in ((HANDS, 4), (POSE, 2), (FACES, 1))
        for tracks in (False, True)
        for video in ("RGB frames", "the video file")
    ),
    FACES.row("RGB frames that cut the face", 1),
    REFINED.row("RGB frames", 1),
    REFINED.row("RGB frames that cut the face", 1),
]
