"""Tells whether a folder of results is this pipeline's, in a way that is the same in every process."""

import dataclasses
import enum
import functools
import hashlib
import json
import os
from collections.abc import Mapping, Set

import numpy as np

from ._pipeline import Pipeline

# A stored graph's header holds a hash of all that follows.
_HEADER_BYTES = 56


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _described(value: object, nested: bool = False) -> object:
    """A value as JSON's types. `repr` and pickle will not do: they hold addresses, and sets in a random order.

    Any other object counts by its type and its public attributes, and one that is `nested` in those by its type alone.
    """
    describe = functools.partial(_described, nested=nested)
    match value:
        case np.ndarray() if not value.dtype.hasobject:
            return ["array", value.dtype.str, value.shape, _hash(value.tobytes())]
        case np.ndarray() | np.generic():
            return describe(value.tolist())
        case None | int() | float() | str():
            return value
        case bytes() | bytearray() | complex() | range() | slice() | enum.Enum() | np.dtype() | os.PathLike():
            return [str(value)]
        case list() | tuple():
            return [describe(entry) for entry in value]
        case Mapping():
            return describe(set(map(json.dumps, map(describe, value.items()))))
        case Set():
            return sorted(json.dumps(describe(entry)) for entry in value)
        case functools.partial():
            return describe([value.func, value.args, value.keywords])
    name = getattr(value, "__qualname__", None)
    if isinstance(name, str):
        return [name]
    if dataclasses.is_dataclass(value):
        attributes = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    else:
        attributes = {key: each for key, each in getattr(value, "__dict__", {}).items() if not key.startswith("_")}
    if nested and not dataclasses.is_dataclass(value):
        attributes = {}
    return [type(value).__qualname__, _described(attributes, nested=True)]


def fingerprint(pipeline: Pipeline) -> list[str]:
    """A hash of the graph with its models, and one of its Python ops' keywords. Skerry 0.1 stored only the first."""
    graph = pipeline._core.graph.to_bytes()[_HEADER_BYTES:]
    places = {graph.find(key.encode()): use for key, use in pipeline._uses.items()}
    uses = [places[place] for place in sorted(places) if place >= 0]
    for use in uses:
        # Its key differs from process to process.
        graph = graph.replace(use.key.encode(), use.name.encode())
    keywords = _described([(use.function, use.keywords) for use in uses])
    return [_hash(graph), _hash(json.dumps(keywords).encode())]
