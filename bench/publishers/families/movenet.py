"""The recipe movenet, against LiteRT with the steps of TensorFlow's MoveNet tutorial, which are written here."""

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from compare import Difference
from harness import Bench, Row
from PIL import Image

ENVIRONMENT = "litert"
PACKAGES = ["ai-edge-litert"]


def check(bench: Bench) -> list[Difference]:
    path = bench.data("models/movenet_single_pose_lightning_ptq.tflite")
    interpreter = Interpreter(str(path))
    interpreter.allocate_tensors()
    [given], [taken] = interpreter.get_input_details(), interpreter.get_output_details()
    pictures = [
        bench.picture("astronaut.png"),
        bench.picture("camera.png"),
        *bench.frames("asl_book.mkv", [10, 50, 90]),
    ]
    steps = {"person": {"op": "movenet", "in": "frame"}}
    pipeline = {
        "import": ["movenet"],
        "models": {"movenet_model": {"path": path}},
        "steps": steps,
        "outputs": ["person"],
    }
    gaps, scores = [], []
    for picture, outputs in zip(pictures, bench.run(pipeline, pictures), strict=True):
        # resize_with_pad: bilinear without antialiasing, centred on black.
        image = Image.open(picture)
        side = max(image.size)
        left, top = (side - image.width) / 2, (side - image.height) / 2
        square = (-left, -top, side - left, side - top)
        small = image.transform((192, 192), Image.Transform.EXTENT, square, Image.Resampling.BILINEAR)
        interpreter.set_tensor(given["index"], np.asarray(small)[None])
        interpreter.invoke()
        rows = interpreter.get_tensor(taken["index"])[0, 0]
        # The place of a point that the model does not see is arbitrary.
        seen = rows[:, 2] >= 0.3
        distances = np.linalg.norm(rows[:, 1::-1] * side - [left, top] - outputs["person"]["points"], axis=1)
        gaps.extend(100 * distances[seen] / side)
        scores.extend(np.abs(rows[:, 2] - outputs["person"]["point_scores"])[seen])
    return [
        Difference(f"{len(gaps)} points' median", float(np.median(gaps)), 1, "% of the picture"),
        Difference("scores' median", float(np.median(scores)), 0.1),
    ]


ROWS = [Row("MoveNet Lightning uint8", "trained", "LiteRT with the tutorial's steps", check, publishers_own=False)]
