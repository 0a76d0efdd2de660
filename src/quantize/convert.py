"""Quantises one model with NNCF. Skerry runs it as: convert.py SOURCE.xml SAMPLES TARGET.xml CARE

SAMPLES is a folder of files SAMPLE_INPUT.npy. The higher CARE is, the more of the model stays in float.
"""

import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

# Or else both report their use to their makers.
os.environ["NNCF_CI"] = "1"
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

import nncf
import numpy as np
import openvino as ov

Node = Any
LAYERS = {"Convolution", "GroupConvolution", "ConvolutionBackpropData", "GroupConvolutionBackpropData", "MatMul"}


def inputs_of(node: Node) -> list[Node]:
    return [value.get_node() for value in node.input_values()]


def readers_of(node: Node) -> list[Node]:
    return [port.get_node() for value in node.outputs() for port in value.get_target_inputs()]


def spread(nodes: Iterable[Node], seed: Callable[[Node], bool], neighbours: Callable[[Node], list[Node]]) -> set[str]:
    """The names of the seeds, and of the nodes that have a marked neighbour. Neighbours must come first."""
    marked: set[str] = set()
    for node in nodes:
        if seed(node) or any(other.name in marked for other in neighbours(node)):
            marked.add(node.name)
    return marked


def float_nodes(model: ov.Model, care: int) -> list[str]:
    nodes = model.get_ordered_ops()
    live = spread(nodes, lambda node: node.get_type_name() == "Parameter", inputs_of)
    layers = {node.name for node in nodes if node.get_type_name() in LAYERS}
    body = spread(reversed(nodes), lambda node: node.name in layers, readers_of)
    return [node.friendly_name for node in nodes if node.name in live and node.name not in body]


def read_sample(model: ov.Model, folder: Path, sample: str) -> list[Any]:
    arrays = []
    for index, port in enumerate(model.inputs):
        array, shape = np.load(folder / f"{sample}_{index}.npy"), port.get_partial_shape()
        # Skerry fills a fixed batch with copies too.
        if array.ndim and shape.rank.is_static and shape[0].is_static and shape[0].get_length() != len(array):
            array = np.repeat(array, shape[0].get_length(), axis=0)
        arrays.append(array)
    return arrays


def convert(source: str, folder: Path, target: str, care: int) -> None:
    model = ov.Core().read_model(source)
    samples = sorted(path.name.removesuffix("_0.npy") for path in folder.glob("*_0.npy"))
    quantized = nncf.quantize(
        model,
        nncf.Dataset(samples, lambda sample: read_sample(model, folder, sample)),
        subset_size=len(samples),
        ignored_scope=nncf.IgnoredScope(names=float_nodes(model, care), validate=False),
    )
    ov.save_model(quantized, target, compress_to_fp16=False)


if __name__ == "__main__":
    try:
        convert(sys.argv[1], Path(sys.argv[2]), sys.argv[3], int(sys.argv[4]))
    except Exception as error:
        # Skerry shows the last line.
        sys.exit(f"{type(error).__name__}: {' '.join(str(error).split())[:300]}")
