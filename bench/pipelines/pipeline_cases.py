"""The benchmark's pipelines, with the files that each needs."""

from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent


@dataclass(frozen=True)
class Case:
    """A detector, and a second model that runs on each face."""

    pipeline: Path
    # The file of each, by its name in the pipeline.
    models: dict[str, str]
    clips: tuple[str, ...]
    # The output with the faces' points.
    output: str = "faces"
    # How far a peer's points may be from Skerry's on average, as a share of the face's size. Peers round their crops to
    # whole pixels and convert colour before they scale, so none is exact.
    tolerance: float = 0.03

    @property
    def name(self) -> str:
        return self.pipeline.stem


MESH_MODELS = {"blazeface": "face_detection_short_range.tflite", "landmarks": "face_landmark.tflite"}
CASES = (
    Case(ROOT / "examples/face_mesh/face_mesh.yaml", MESH_MODELS, ("selfie", "carphone"), "mesh"),
    Case(ROOT / "examples/face_mesh/tracking.yaml", MESH_MODELS, ("selfie", "carphone"), "mesh", tolerance=0.015),
    Case(
        HERE / "face_landmarks.yaml",
        {"adas": "face-detection-adas-0001.xml", "landmarks": "landmarks-regression-retail-0009.xml"},
        ("selfie", "crowd"),
    ),
    Case(
        HERE / "head_pose.yaml",
        {"yunet": "yunet_s_640_640.onnx", "fsanet": "fsanet-1x1-iter-688590.onnx"},
        ("selfie", "crowd"),
    ),
)
