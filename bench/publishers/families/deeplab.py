"""The recipe segmentation on Coral's quantised DeepLab, against LiteRT with the steps of PyCoral's example.

PyCoral itself has no package for today's Python, so the steps are written here. The model is touchy: LiteRT's own two
sets of kernels differ on up to 4% of the pixels. So the bound is for pictures of the model's size, where both sides
start from the same pixels. At full size PyCoral resizes with Lanczos, which Skerry lacks, and that gap is only shown.
"""

import math
from dataclasses import replace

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
    photos, pictures, theirs, enlarged = bench.photos(), [], [], []
    for photo in photos:
        image = Image.open(photo).resize((513, 513), Image.Resampling.LANCZOS)
        pictures.append(bench.folder / f"square-{photo.name}")
        image.save(pictures[-1], compress_level=1)
        interpreter.set_tensor(given["index"], np.asarray(image)[None])
        interpreter.invoke()
        theirs.append(interpreter.get_tensor(taken["index"])[0])
        classes = Image.fromarray(theirs[-1].astype(np.uint8))
        enlarged.append(classes.resize(Image.open(photo).size, Image.Resampling.NEAREST))
    models = {"segmenter": {"path": path}}
    [sized] = compare.masks(bench.recipe_pictures("segmentation", models, pictures), theirs, percent=3)
    [full] = compare.masks(bench.recipe_pictures("segmentation", models, photos), enlarged, percent=math.inf)
    return [
        replace(sized, what="classes of pictures at the model's size (the engines round integers differently)"),
        replace(full, what="at full size (PyCoral resizes with Lanczos and Skerry bilinearly)"),
    ]


ROWS = [Row("DeepLab v3 uint8", "trained", "LiteRT with PyCoral's steps", check, publishers_own=False)]
