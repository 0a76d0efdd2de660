"""YuNet, against the `FaceDetectorYN` that its authors wrote for OpenCV."""

from functools import partial

import compare
import cv2
from compare import Difference
from harness import Bench, Row
from PIL import Image, ImageOps

ENVIRONMENT = "onnxruntime"
PACKAGES = ["opencv-python"]

SCORE, IOU = 0.7, 0.3


def check(name: str, size: tuple[int, int], bench: Bench) -> list[Difference]:
    path = bench.data(f"models/{name}.onnx")
    detector = cv2.FaceDetectorYN.create(str(path), "", size, SCORE, IOU)
    pictures, theirs = [], []
    for source in [*bench.photos(), bench.picture("solvay_1927.jpg"), *bench.frames("two_faces_320x192.264", [4])]:
        # It leaves resizing to its caller, so both sides get pictures of the input's size.
        pictures.append(bench.folder / f"{name}-{source.name}")
        ImageOps.pad(Image.open(source), size).save(pictures[-1])
        _, rows = detector.detect(cv2.imread(str(pictures[-1])))
        faces = []
        for row in [] if rows is None else rows:
            box = [*row[:2].clip(0, size), *(row[:2] + row[2:4]).clip(0, size)]
            # Its score is the square root of the one in the training code, which Skerry gives.
            faces.append({"box": box, "points": row[4:14].reshape(5, 2), "score": row[14] ** 2})
        theirs.append(faces)
    step = {"op": "detect", "decoder": "yunet", "score": SCORE**2, "iou": IOU}
    ours = bench.step({"path": path, "input": {"color": "bgr", "size": size}}, step, pictures)
    return compare.regions(ours, theirs, distance=0.1, score=0.001)


CODE = f"OpenCV {cv2.__version__}'s FaceDetectorYN"
ROWS = [
    Row("YuNet-s", "trained", CODE, partial(check, "yunet_s_640_640", (640, 640))),
    Row("YuNet-n", "trained", CODE, partial(check, "yunet_n_dynamic", (960, 704))),
]
