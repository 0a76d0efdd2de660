"""The recipe segmentation on Coral's quantised DeepLab, against LiteRT with the steps of PyCoral's example.

PyCoral itself has no package for today's Python, so the steps are written here. Both sides get the picture at the
model's size, since Skerry has no Lanczos filter and the model is touchy: LiteRT's two sets of kernels differ on up to
4% of the pixels.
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
    path = bench.data("models/deeplabv3_mnv2_dm05_pascal_quant.tflite")
    interpreter = Interpreter(str(path))
    interpreter.allocate_tensors()
    [given], [taken] = interpreter.get_input_details(), interpreter.get_output_details()
    pictures, theirs = [], []
    for photo in bench.photos():
        image = Image.open(photo).resize((513, 513), Image.Resampling.LANCZOS)
        pictures.append(bench.folder / f"square-{photo.name}")
        image.save(pictures[-1], compress_level=1)
        interpreter.set_tensor(given["index"], np.asarray(image)[None])
        interpreter.invoke()
        theirs.append(interpreter.get_tensor(taken["index"])[0])
    ours = bench.recipe_pictures("segmentation", {"segmenter": {"path": path}}, pictures)
    return compare.masks(ours, theirs, percent=3)


ROWS = [Row("DeepLab v3 uint8", "trained", "LiteRT with PyCoral's steps", check, publishers_own=False)]
