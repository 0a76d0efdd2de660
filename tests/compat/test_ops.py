"""Every op of 0.1, from a pipeline file and as a function, against the results that 0.1 gave."""

import keyword
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import assert_holds, lines_of

import skerry as sk

PORTS = {"regions", "region", "roi", "zone", "lines", "tiles", "text", "points", "matrix", "x", "y"}


def checksum(value):
    """An array's type, shape and mean, and a mean whose weights differ from place to place."""
    if isinstance(value, dict):
        return {name: checksum(field) for name, field in value.items()}
    if value is None:
        return None
    numbers = value.astype(np.float64).ravel()
    weights = np.arange(numbers.size) ** 2 % 13 + np.linspace(1, 10, numbers.size)
    means = [numbers.mean(), (numbers * weights).mean()] if numbers.size else []
    return [f"{value.dtype} {value.shape}", *(float(f"{mean:.6g}") for mean in means)]


def quotients(value):
    if isinstance(value, dict):
        return {key: quotients(entry) for key, entry in value.items()}
    return float(Fraction(value)) if isinstance(value, str) and value.startswith("1/") else value


def built_from_functions(path):
    """Calls `load_model` for each model of the file, and an op's function for each step, with the keys as keywords."""
    file = quotients(yaml.safe_load(Path(path).read_text()))
    models = {name: sk.load_model(**keys) for name, keys in file.get("models", {}).items()}
    steps = {name: sk.input(name) for name in file["inputs"]}

    def operand(given):
        if isinstance(given, dict):
            return {key: operand(entry) for key, entry in given.items()}
        if isinstance(given, list):
            return [operand(entry) for entry in given]
        if not isinstance(given, str):
            return given
        name, _, field = given.partition(".")
        return steps[name][field] if field else steps[name]

    for name, keys in file["steps"].items():
        function, backend, island = getattr(sk, keys.pop("op")), keys.pop("backend", None), keys.pop("island", None)
        leading = [models[keys.pop("model")]] if "model" in keys else []
        values = operand(keys.pop("in", []))
        keys = {key + "_" * keyword.iskeyword(key): operand(v) if key in PORTS else v for key, v in keys.items()}
        step = function(*leading, *(values if isinstance(values, list) else [values]), **keys).named(name)
        steps[name] = step.on(backend) if backend else step.in_island(island) if island else step
    inputs, outputs = ([steps[name] for name in file[key]] for key in ("inputs", "outputs"))
    return sk.compile(inputs, outputs, backends=["opencv"])


def loaded(path):
    return sk.load(path, backends=["opencv"])


@pytest.mark.parametrize("make", [loaded, built_from_functions])
def test_image_ops(make):
    results = make("image_ops.yaml").stream(sk.Source("inputs/clip.y4m", frames=2))
    assert_holds([checksum(dict(result)) for result in results], lines_of("image_ops.jsonl"))


@pytest.mark.parametrize("make", [loaded, built_from_functions])
def test_region_ops(make, plugin, tmp_path):
    feed = {"frame": "inputs/clip.y4m", "zone": np.float32([0, 0, 16, 24])}
    pictures = [result["picture"] for result in make("regions.yaml").stream(feed, results=tmp_path / "out.jsonl")]
    wanted = [line["outputs"] for line in lines_of("regions.jsonl") if line["source"] == "door"]
    assert_holds([line["outputs"] for line in lines_of(tmp_path / "out.jsonl")], wanted)
    # The dog's box is blurred, and its red outline shows through.
    assert pictures[0].shape == (24, 32, 3) and pictures[0][20, 19, 2] > pictures[0][23, 2, 2] + 30
