"""A chain that is being generated, and what is known of its latest picture."""

import dataclasses
import random
from dataclasses import dataclass, field
from typing import Any, TypeVar

from chain import Step
from pictures import BASE, LEVELS, Size

T = TypeVar("T")


@dataclass(frozen=True)
class Picture:
    name: str
    color: str
    dtype: str
    size: Size = BASE
    # A rough mean and standard deviation of its elements, so that thresholds and gains can suit them.
    mean: float = 128
    spread: float = 40
    # Whether it holds only 0 and 255.
    binary: bool = False
    enlarged: bool = False

    @property
    def channels(self) -> int:
        return {"gray": 1, "bgra": 4}.get(self.color, 3)

    @property
    def levels(self) -> bool:
        """Whether it is an ordinary 8-bit picture."""
        return self.dtype == "u8" and not self.binary


def source(color: str, dtype: str, suffix: str = "") -> Picture:
    scale, offset = LEVELS.get(dtype, (1, 0))
    name = color if dtype == "u8" else f"{color}_{dtype}"
    return Picture(name + suffix, color, dtype, mean=128 * scale + offset, spread=40 * scale)


@dataclass
class Draft:
    random: random.Random
    now: Picture
    inputs: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)

    def pick(self, *options: T) -> T:
        """Python keeps only `random()` the same from one release to the next."""
        return options[int(self.random.random() * len(options))]

    def weighted(self, weights: dict[T, int]) -> T:
        return self.pick(*(option for option, weight in weights.items() for _ in range(weight)))

    def between(self, low: float, high: float) -> float:
        return low + self.random.random() * (high - low)

    def level(self, low: float = -0.5, high: float = 0.7) -> float:
        """A value that many standard deviations from the mean."""
        value = self.now.mean + self.now.spread * self.between(low, high)
        return round(value, 4) if self.now.dtype == "f32" else round(value)

    def read(self, name: str) -> str:
        if name not in self.inputs:
            self.inputs.append(name)
        return name

    def add(self, op: str, *operands: object, **params: object) -> str:
        """Appends a step, on the latest picture by default, and gives its name."""
        name = str(len(self.steps))
        self.steps.append({"op": op, "name": name, "in": list(operands or [self.now.name]), **params})
        self.note(name=name, dtype=params.get("dtype", self.now.dtype))
        return name

    def note(self, **changes: Any) -> None:
        self.now = dataclasses.replace(self.now, **changes)

    def note_mask(self) -> None:
        self.note(color="gray", dtype="u8", mean=110, spread=80, binary=True)
