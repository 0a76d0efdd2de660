"""Generates a plausible chain from a seed: a source, three to seven ops from motifs.py, and sometimes a special end."""

import random
from collections.abc import Callable, Sequence

import numpy as np
from chain import Chain
from draft import Draft, source
from motifs import ENDINGS, MIDDLES, RESAMPLINGS, Motif
from pictures import Array

SOURCES = {
    ("bgr", "u8"): 16,
    ("gray", "u8"): 5,
    ("i420", "u8"): 4,
    ("nv12", "u8"): 4,
    ("bgra", "u8"): 2,
    ("bayer", "u8"): 1,
    ("gray", "u16"): 2,
    ("bgr", "u16"): 1,
    ("gray", "i16"): 1,
    ("gray", "f32"): 2,
    ("bgr", "f32"): 2,
}
FEWEST_OPS, MOST_OPS = 3, 7
MAY_COME_TWICE = {"color", "cast", "smooth", "morphology", "resize"}
REDUCTIONS = ("reduce_", "count_", "histogram")


def started(draws: random.Random) -> Draft:
    d = Draft(draws, source("bgr", "u8"))
    d.now = source(*d.weighted(SOURCES))
    d.read(d.now.name)
    if d.now.color == "bayer":
        d.add("convert_color", to="bgr", **{"from": "bayer_rggb"})
    elif d.now.color in ("i420", "nv12"):
        d.add("convert_color", to=d.pick("bgr", "bgr", "bgr", "rgb", "gray"))
    if d.steps:
        d.note(color=d.steps[0]["to"])
    return d


def may_follow(families: list[str], family: str) -> bool:
    """No chain goes back and forth: a second flip, say, might undo the first."""
    return [family] != families[-1:] and families.count(family) < (2 if family in MAY_COME_TWICE else 1)


def drafted(draws: random.Random, resamples: bool) -> Chain:
    d = started(draws)
    families = ["color"] * len(d.steps)

    def extend(motifs: Sequence[Motif]) -> None:
        if weights := {one: one.weight for one in motifs if may_follow(families, one.family) and one.suits(d.now)}:
            chosen = d.weighted(weights)
            chosen.write(d)
            families.append(chosen.family)

    ends = d.between(0, 1) < 0.25
    length = d.pick(*range(FEWEST_OPS, MOST_OPS + 1)) - ends
    # People resize or warp early more often than late.
    place = min(d.pick(*range(length)), d.pick(*range(length))) if resamples else length
    for _ in range(length):
        if len(d.steps) >= length:
            break
        due = len(d.steps) >= place
        extend(RESAMPLINGS if due else MIDDLES)
        if due:
            place = d.pick(length, length, length, len(d.steps) + 1)
    if ends:
        extend(ENDINGS)
    return Chain("", d.inputs, d.steps)


def nearly_constant(elements: Array) -> bool:
    """Whether nineteen in twenty are the same. The stride is prime, so that it meets every channel."""
    sample = elements[::101]
    return not np.isfinite(sample).all() or bool(np.mean(sample == np.median(sample)) > 0.95)


def degenerate(chain: Chain, run: Callable[[Chain], Array]) -> bool:
    """Whether a step gives a nearly constant picture, or one that the chain has had before."""
    seen: list[Array] = []
    for count, step in enumerate(chain.steps, 1):
        if step["op"] == "split" or step["op"].startswith(REDUCTIONS):
            continue
        result = run(chain.with_steps(chain.steps[:count]))
        if nearly_constant(result):
            return True
        if any(one.dtype == result.dtype and np.array_equal(one, result) for one in seen):
            return True
        seen.append(result)
    return False


def generate(seed: int, run: Callable[[Chain], Array]) -> Chain:
    """`run` gives OpenCV's result of a chain. Of any nine seeds in a row, five have a resize or a warp."""
    draws, resamples = random.Random(seed), seed % 9 % 2 == 0
    while True:
        chain = drafted(draws, resamples)
        if FEWEST_OPS <= len(chain.steps) <= MOST_OPS and chain.resamples == resamples and not degenerate(chain, run):
            return Chain(str(seed), chain.inputs, chain.steps)
