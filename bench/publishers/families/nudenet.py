"""NudeNet, a trained YOLOv8n for content moderation, against the package that holds it.

On these pictures it finds faces, for the most part. The fused kernel does not round resampled pixels to whole levels as
OpenCV does. That moves scores by about 0.02, and lifts one box over the threshold, so the step uses OpenCV.
"""

from importlib.metadata import version
from pathlib import Path

import compare
import nudenet
from compare import Difference
from harness import Bench, Row

ENVIRONMENT = "onnxruntime"
PACKAGES = ["nudenet==3.4.2"]


def check(bench: Bench) -> list[Difference]:
    pictures = [*bench.photos(), *bench.frames("asl_book.mkv", [10, 90]), *bench.frames("two_faces_320x192.264", [4])]
    detector, theirs = nudenet.NudeDetector(), []
    for picture in pictures:
        rows = [(*one["box"], one["score"], one["class"]) for one in detector.detect(str(picture))]
        theirs.append([{"box": [x, y, x + w, y + h], "score": s, "label": label} for x, y, w, h, s, label in rows])
    # The package does not follow the export's metadata: it pads with black, on two sides, and swaps colours twice.
    preprocessing = {"color": "bgr", "anchor": "top_left", "pad": 0}
    model = {"path": Path(nudenet.__file__).with_name("320n.onnx"), "input": preprocessing}
    ours = bench.step(model, {"op": "detect", "iou": 0.45, "agnostic": True, "backend": "opencv"}, pictures)
    # They round the corner and the size down, which moves the far corner by up to two pixels.
    return compare.regions(ours, theirs, distance=3, score=0.02)


ROWS = [Row("NudeNet 320n (YOLOv8n), `backend: opencv`", "trained", f"nudenet {version('nudenet')}", check)]
