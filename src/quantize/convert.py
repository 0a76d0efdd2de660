"""Quantises one model with NNCF. Skerry runs it as: convert.py SOURCE.xml SAMPLES TARGET.xml ATTEMPT

SAMPLES is a folder of files SAMPLE_INPUT.npy, and ATTEMPT a place in ATTEMPTS.
"""

import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

# Or else both report their use to their makers.
os.environ["NNCF_CI"] = "1"
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

import nncf
import numpy as np
import openvino as ov
from nncf.quantization import range_estimator as estimators

Node = Any


class Attempt(NamedTuple):
    symmetric: bool = False
    """Of the activations. That is up to an eighth faster, but leaves some models several times as far off."""
    trimmed: bool = False
    """Whether ranges leave out each sample's outliers."""
    care: int = 0
    """For `float_nodes`."""


ATTEMPTS = [Attempt(symmetric=True), Attempt(trimmed=True), Attempt(care=1), Attempt(care=2)]
# Finding the outliers takes NNCF up to a second for each sample.
MOST_TRIMMED_SAMPLES = 64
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


def live_nodes(model: ov.Model) -> set[str]:
    """Those that depend on an input."""
    return spread(model.get_ordered_ops(), lambda node: node.get_type_name() == "Parameter", inputs_of)


def is_transformer(model: ov.Model) -> bool:
    """It has attention, and layer normalisation, which the few attention blocks of a YOLO lack."""
    types = {node.get_type_name() for node in model.get_ops()}
    live = live_nodes(model)
    products = [node for node in model.get_ops() if node.get_type_name() == "MatMul"]
    attends = any(all(other.name in live for other in inputs_of(node)) for node in products)
    return bool(types & {"MVN", "Sqrt"}) and (attends or "ScaledDotProductAttention" in types)


def is_layer(node: Node, live: set[str]) -> bool:
    """One with a handful of weights gains nothing, and may be arithmetic: YOLOv8 decodes its boxes with one."""
    if node.get_type_name() not in LAYERS:
        return False
    weights = node.input_value(1)
    shape = weights.get_partial_shape()
    return weights.get_node().name in live or shape.is_dynamic or bool(np.prod(shape.to_shape()) > 64)


def float_nodes(model: ov.Model, care: int) -> list[str]:
    """What follows the last layers always stays in float: it decodes boxes, and mixes pixels with scores.

    With care, so do the first and the last layers. With more, those that filter each channel by itself.
    """
    live = live_nodes(model)
    nodes = [node for node in model.get_ordered_ops() if node.name in live]
    layers = [node for node in nodes if is_layer(node, live)]
    names = {node.name for node in layers}
    up_to_a_layer = spread(reversed(nodes), lambda node: node.name in names, readers_of)
    from_a_layer = spread(nodes, lambda node: node.name in names, inputs_of)
    kept = [node for node in nodes if node.name not in up_to_a_layer]
    if care >= 1:
        kept += [node for node in nodes if not any(other.name in from_a_layer for other in inputs_of(node))]
        kept += [node for node in layers if not any(other.name in up_to_a_layer for other in readers_of(node))]
    if care >= 2:
        kept += [node for node in layers if node.get_type_name() == "GroupConvolution"]
    return sorted({node.friendly_name for node in kept if node.get_type_name() not in ("Parameter", "Result")})


def ranges(trimmed: bool) -> Any:
    """The widest of all samples. NNCF's default, their mean, clips what is rare, such as a car on an empty road."""
    if not trimmed:
        return estimators.RangeEstimatorParametersSet.MINMAX
    low, high = (
        estimators.StatisticsCollectorParameters(estimators.StatisticsType.QUANTILE, end, quantile_outlier_prob=1e-4)
        for end in (estimators.AggregatorType.MIN, estimators.AggregatorType.MAX)
    )
    return estimators.RangeEstimatorParameters(low, high)


def read_sample(model: ov.Model, folder: Path, sample: str) -> list[Any]:
    arrays = []
    for index, port in enumerate(model.inputs):
        array, shape = np.load(folder / f"{sample}_{index}.npy"), port.get_partial_shape()
        # Skerry fills a fixed batch with copies too.
        if array.ndim and shape.rank.is_static and shape[0].is_static and shape[0].get_length() != len(array):
            array = np.repeat(array, shape[0].get_length(), axis=0)
        arrays.append(array)
    return arrays


def convert(source: str, folder: Path, target: str, attempt: int) -> None:
    symmetric, trimmed, care = ATTEMPTS[attempt]
    model = ov.Core().read_model(source)
    samples = sorted(path.name.removesuffix("_0.npy") for path in folder.glob("*_0.npy"))
    quantized = nncf.quantize(
        model,
        nncf.Dataset(samples, lambda sample: read_sample(model, folder, sample)),
        subset_size=min(len(samples), MOST_TRIMMED_SAMPLES) if trimmed else len(samples),
        ignored_scope=nncf.IgnoredScope(names=float_nodes(model, care), validate=False),
        preset=nncf.QuantizationPreset.PERFORMANCE if symmetric else nncf.QuantizationPreset.MIXED,
        model_type=nncf.ModelType.TRANSFORMER if is_transformer(model) else None,
        advanced_parameters=nncf.AdvancedQuantizationParameters(activations_range_estimator_params=ranges(trimmed)),
    )
    ov.save_model(quantized, target, compress_to_fp16=False)


if __name__ == "__main__":
    try:
        convert(sys.argv[1], Path(sys.argv[2]), sys.argv[3], int(sys.argv[4]))
    except Exception as error:
        # Skerry shows the last line.
        sys.exit(f"{type(error).__name__}: {' '.join(str(error).split())[:300]}")
