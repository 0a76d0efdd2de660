"""The inputs that cases name. They are made from seeds, with shapes at every scale, and a camera's noise."""

import functools
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Size = tuple[int, int]
Array = NDArray[Any]

# Other sizes are cut from it, or tiled with it.
BASE = (1920, 1080)
DTYPES = {"u8": np.uint8, "u16": np.uint16, "i16": np.int16, "i32": np.int32, "f32": np.float32, "f64": np.float64}
# The scale and the offset that take 8-bit levels to each other element type.
LEVELS = {"u16": (257, 0), "i16": (16, -2048), "f32": (1 / 255, 0)}


@functools.cache
def plane(seed: int, noise: float = 2) -> Array:
    random = np.random.default_rng(seed)
    total = random.normal(128, noise, BASE[::-1])
    for cells, strength in (((8, 5), 40), ((48, 27), 20), ((240, 135), 8)):
        coarse = Image.fromarray(random.normal(0, strength, cells[::-1]).astype(np.float32))
        total += np.asarray(coarse.resize(BASE, Image.Resampling.BICUBIC))
    # OpenCV's search for the least or the greatest pixel stops when it meets 0 or 255.
    return total.clip(2, 253).astype(np.uint8)


def fitted(picture: Array, size: Size) -> Array:
    """Mirrored at the seams, so that they add no edges."""
    spare = [(0, max(0, wanted - side)) for wanted, side in zip(size[::-1], picture.shape, strict=False)]
    return np.pad(picture, spare + [(0, 0)] * (picture.ndim - 2), "symmetric")[: size[1], : size[0]]


def yuv(size: Size, interleaved: bool) -> Array:
    """Its colours lie inside the gamut of RGB, so its gray is the same by way of BGR as from the luma alone."""
    luma = (fitted(plane(0), size) * 0.5 + 62).astype(np.uint8)
    chroma = [(fitted(plane(seed, 0), size)[::2, ::2] * 0.2 + 103).astype(np.uint8) for seed in (1, 2)]
    return np.concatenate([luma.ravel(), np.stack(chroma, axis=-1 if interleaved else 0).ravel()])


def boxes(size: Size) -> Array:
    random = np.random.default_rng(0)
    sides = random.integers(size[1] // 9, size[1] // 3, (64, 2))
    corners = random.integers(0, np.array(size) - sides)
    return np.hstack([corners, corners + sides]).astype(np.float32)


def lens_map(size: Size, axis: int) -> Array:
    x, y = np.meshgrid(*(np.linspace(-1, 1, side) for side in size))
    positions: Array = ((x, y)[axis] * (1 - 0.08 * (x * x + y * y)) + 1) * (size[axis] - 1) / 2
    return positions.astype(np.float32)


def make(name: str, size: Size) -> tuple[str, Array]:
    """Gives the colour and the elements. A name that ends in _b is another picture of the same kind.

    An element type other than u8 follows the kind, as in "gray_u16" or "bgr_f32_b".
    """
    kind, seed = name.removesuffix("_b"), 3 * name.endswith("_b")
    if (dtype := kind[-3:]) in LEVELS:
        color, levels = make(kind[:-4] + "_b" * bool(seed), size)
        scale, offset = LEVELS[dtype]
        return color, (levels * np.float32(scale) + np.float32(offset)).astype(DTYPES[dtype])
    match kind:
        case "i420" | "nv12":
            return kind, yuv(size, interleaved=kind == "nv12")
        case "bgr" | "rgb" | "hsv":
            channels = [plane(seed) % 180 if kind == "hsv" else plane(seed), plane(seed + 1), plane(seed + 2)]
            return kind, fitted(np.stack(channels, axis=-1), size)
        case "bgra":
            return kind, fitted(np.stack([plane(seed), plane(seed + 1), plane(seed + 2), plane(6)], axis=-1), size)
        case "bayer":
            rows, columns = np.indices(BASE[::-1]) % 2
            return "gray", fitted(np.choose(rows + columns, [plane(seed + 2), plane(seed + 1), plane(seed)]), size)
        case "gray":
            return "gray", fitted(plane(seed), size)
        case "mask":
            return "gray", (fitted(plane(6), size) > 128) * np.uint8(255)
        case "weight":
            return "gray", fitted(plane(6), size) / np.float32(255)
        case "real":
            return "gray", fitted(plane(seed), size) * np.float32(1.37) - np.float32(100)
        case "map_x" | "map_y":
            return "gray", lens_map(size, "xy".index(kind[-1]))
        case "boxes":
            return "boxes", boxes(size)
    raise ValueError(f"there is no input called {name}")


@functools.cache
def stored(folder: Path, name: str, size: Size) -> dict[str, str | int]:
    """Writes an input, and describes it as workers read it."""
    color, elements = make(name, size)
    path = folder / f"{name}-{size[0]}x{size[1]}"
    np.ascontiguousarray(elements).tofile(path)
    width, height = elements.shape[::-1] if color == "boxes" else size
    dtype = next(name for name, known in DTYPES.items() if known == elements.dtype)
    return {"path": str(path), "color": color, "dtype": dtype, "width": width, "height": height}
