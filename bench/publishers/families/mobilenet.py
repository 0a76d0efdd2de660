"""Coral's quantised MobileNet, against LiteRT with the steps of PyCoral's classification example.

PyCoral itself has no package for today's Python, so the steps are written here.
"""

import compare
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from compare import Difference
from harness import Bench, Row
from PIL import Image

ENVIRONMENT = "litert"
PACKAGES = ["ai-edge-litert"]


def check(bench: Bench) -> list[Difference]:
    path = bench.data("models/mobilenet_v1_0.5_160_quant.tflite")
    interpreter = Interpreter(str(path))
    interpreter.allocate_tensors()
    [given], [taken] = interpreter.get_input_details(), interpreter.get_output_details()
    pictures, theirs = [], []
    for source in bench.photos():
        # Skerry has no Lanczos filter, so it gets their small picture.
        small = Image.open(source).resize((160, 160), Image.Resampling.LANCZOS)
        pictures.append(bench.folder / f"small-{source.name}")
        small.save(pictures[-1])
        interpreter.set_tensor(given["index"], np.asarray(small)[None])
        interpreter.invoke()
        theirs.append(interpreter.get_tensor(taken["index"]) / 256)
    model = {"path": path, "input": {"color": "rgb"}}
    ours = bench.step(model, {"op": "classify"}, pictures)
    ours = [[{**entry, "score": entry["score"] / 256} for entry in best] for best in ours]
    return compare.classes(ours, theirs, score=0.05, top=1)


ROWS = [
    Row(
        "MobileNet v1 0.5 uint8, resized beforehand",
        "trained",
        "LiteRT with PyCoral's steps",
        check,
        publishers_own=False,
    )
]
