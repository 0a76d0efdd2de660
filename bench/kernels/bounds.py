"""How far a peer's result may be from Skerry's, by rule from the ops of a chain.

Each op has a tolerance: none, one level, or a small shift of a warp's samples. What that grows to depends on the steps
that follow, since a Sobel multiplies it and a threshold turns it into a few flipped pixels. So OpenCV runs the chain
again with noise of that size after each inexact step, and a peer may differ from Skerry about as much as that run
differs from the plain one. A chain of exact ops gets no noise, and must agree bit for bit.
"""

from dataclasses import dataclass

import numpy as np
from chain import Chain, Step
from contest import CaseError
from pictures import Array

# The parameters of the step `noise`: `levels` for u8, `wide_levels` for 16 bits, `relative` to the largest f32,
# a `shift` in pixels, and the share of samples that `jumps` to a neighbour.
Tolerance = dict[str, float]
FLOAT: Tolerance = {"relative": 1e-5}
WIDE: Tolerance = {**FLOAT, "wide_levels": 1}
ONE: Tolerance = {**WIDE, "levels": 1}

TOLERANCES = {
    **dict.fromkeys(["add_weighted", "blend", "multiply", "divide", "normalize", "sep_filter2d", "to_tensor"], ONE),
    **dict.fromkeys(["gaussian_blur", "box_filter"], WIDE),
    **dict.fromkeys(["sobel", "scharr", "laplacian", "sqrt", "exp", "log", "magnitude", "phase"], FLOAT),
}
# Fluid computes these in its own way.
FLUID_ROUNDS = {"convert_color", "gaussian_blur", "box_filter", "cast", "filter2d"}


def tolerance(step: Step) -> Tolerance:
    """Those of docs/ops.md, and what OpenCV 5 has changed since OpenCV 4, which Skerry follows."""
    nearest = step.get("interpolation") == "nearest"
    match step["op"]:
        case "warp_affine" | "warp_perspective" | "remap":
            # OpenCV 4 rounds positions to 1/32 of a pixel, and OpenCV 5 does not.
            return {"jumps": 0.01} if nearest else {**ONE, "shift": 1 / 32}
        case "resize":
            # Intel's IPP keeps positions and weights in fewer bits.
            return {} if nearest else {**ONE, "shift": 1 / 1024}
        case "convert_color":
            luma = step["in"][0].startswith(("i420", "nv12")) and step["to"] == "gray"
            return ONE if luma or step["to"] == "lab" or step.get("from") in ("hsv", "lab") else FLOAT
        case "cast":
            return ONE if "offset" in step else FLOAT if "scale" in step else {}
        case "filter2d":
            return FLOAT if all(tap == round(tap) for row in step["kernel"] for tap in row) else ONE
    return TOLERANCES.get(step["op"], {})


def with_noise(chain: Chain, fluid: bool = False) -> Chain:
    steps = []
    for step in chain.steps:
        if noise := tolerance(step) | (ONE if fluid and step["op"] in FLUID_ROUNDS else {}):
            exact = f"exact {step['name']}"
            if step["op"] == "to_tensor":
                # It resizes its u8 operand first.
                steps.append({"op": "noise", "name": exact, "in": step["in"], **noise})
                steps.append({**step, "in": [exact]})
            else:
                steps += [{**step, "name": exact}, {"op": "noise", "name": step["name"], "in": [exact], **noise}]
        else:
            steps.append(step)
    return chain.with_steps(steps)


def distances(chain: Chain, one: Array, other: Array) -> Array:
    apart = np.subtract(one, other, dtype=np.float64 if one.size < 1000 else np.float32)
    # A pixel that moves to the next bin counts once.
    return np.abs(np.cumsum(apart) if chain.steps[-1]["op"] == "histogram" else apart)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Limits:
    """On the mean and the greatest distance between elements."""

    chain: Chain
    mean: float
    most: float

    @staticmethod
    def of(chain: Chain, plain: Array, noisy: Array) -> "Limits":
        apart = distances(chain, plain, noisy)
        mean, most = float(apart.mean()), float(apart.max())
        if plain.dtype == np.float64:
            # Sums are taken in another order.
            mean, most = (limit + 1e-6 * float(np.abs(plain).max()) for limit in (mean, most))
        return Limits(chain, mean, 2 * most)

    def __str__(self) -> str:
        return f"{self.mean:.2g} on average" if self.mean else "exact"

    def check(self, name: str, ours: Array, theirs: Array) -> None:
        if ours.size != theirs.size:
            raise CaseError(f"{name} gives {theirs.size} elements, and Skerry {ours.size}")
        apart = distances(self.chain, ours, theirs)
        # A NaN fails too.
        if not (apart.mean() <= self.mean and apart.max() <= self.most):
            found = f"{apart.mean():.3g} on average and up to {apart.max():.3g}"
            raise CaseError(f"{name} differs by {found}, where {self.mean:.3g} and {self.most:.3g} are allowed")
