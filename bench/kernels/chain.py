"""A chain that is data, so that each worker can build it with a small interpreter. In JSON:

    {"inputs": ["bgr"],
     "steps": [{"op": "warp_affine", "ports": {"matrix": [[1, 0.1, 0], [-0.1, 1, 0]]}, "name": "level"},
               {"op": "gaussian_blur", "size": 5, "name": "soft"},
               {"op": "add_weighted", "in": ["level", "soft"], "alpha": 1.5, "beta": -0.5}]}

The inputs are pictures of bench/workers/pictures.py. A step has an op and its parameters, as in docs/ops.md. `in` lists
its operands, which are names or numbers, and is the step before by default. `ports` has the operands that an op takes
by name. A step without a `name` is called by its index, as text. The channels of a `split` are NAME.0, NAME.1 and so
on. The last step is the result. The inputs are 1080p unless the chain has a `size`. With `"unfused": true`, Skerry
is also timed with only the backend `opencv`.
"""

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from contest import Case
from pictures import BASE, Size

Step = dict[str, Any]

RESAMPLING = {"resize", "warp_affine", "warp_perspective", "remap"}
# The parameters that tell most about a step's cost.
TELLING = ("from", "to", "operation", "interpolation", "degrees", "direction", "shape", "size", "fit", "dtype")


@dataclass(frozen=True)
class Chain:
    name: str
    inputs: list[str]
    # Each has its `name` and its `in`.
    steps: list[Step]
    size: Size = BASE
    unfused: bool = False

    @property
    def resamples(self) -> bool:
        return any(step["op"] in RESAMPLING or (step["op"] == "to_tensor" and "size" in step) for step in self.steps)

    def with_steps(self, steps: list[Step]) -> "Chain":
        return dataclasses.replace(self, steps=steps)

    def as_json(self) -> str:
        return json.dumps({"inputs": self.inputs, "steps": self.steps})

    def case(self, contestant: str) -> Case:
        return Case(contestant, " ".join(self.inputs), chain=self.as_json())

    def __str__(self) -> str:
        most = 9
        shown = ", ".join(map(in_words, self.steps[:most]))
        size = f" {self.size[0]}x{self.size[1]}" if self.size != BASE else ""
        rest = f" and {len(self.steps) - most} more" if len(self.steps) > most else ""
        return f"{self.inputs[0]}{size}: {shown}{rest}"


def in_words(step: Step) -> str:
    if step["op"] == "cast" and "offset" in step:
        return f"scale and offset {step['dtype']}"
    details = [step[key] for key in TELLING if key in step]
    words = ["x".join(map(str, one)) if isinstance(one, list | tuple) else str(one) for one in details]
    op = [] if step["op"] in ("convert_color", "morphology_ex", "cast") else [step["op"]]
    return " ".join(["to"] * (step["op"] in ("convert_color", "cast") and "from" not in step) + op + words)


def parsed(name: str, written: dict[str, Any]) -> Chain:
    steps: list[Step] = []
    for index, step in enumerate(written["steps"]):
        operands = step.get("in", steps[-1]["name"] if steps else written["inputs"][0])
        operands = operands if isinstance(operands, list) else [operands]
        known = [*written["inputs"], *(earlier["name"] for earlier in steps)]
        for operand in [*operands, *step.get("ports", {}).values()]:
            if isinstance(operand, str) and operand.partition(".")[0] not in known:
                raise ValueError(f"{step['op']} in {name} reads '{operand}', which is no input and no earlier step")
        steps.append({"name": str(index), **step, "in": operands})
    width, height = written.get("size", BASE)
    return Chain(name, written["inputs"], steps, (width, height), written.get("unfused", False))


def read_chains(path: Path) -> list[Chain]:
    """The file is one object, with a chain for each name."""
    return [parsed(name, written) for name, written in json.loads(path.read_text()).items()]
