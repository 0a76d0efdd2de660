"""Python functions as decoders of `detect`."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._errors import UsageError
from ._functions import Function, step_for_each
from ._graph import Value, step
from ._types import Type

_CANDIDATES = Type("record", (("boxes", Type.tensor((None, 6))), ("points", Type.tensor((None, None, None)))))


class _Decoder:
    """Offers a function what it declares, and gives its answer one form."""

    def __init__(self, function: Function, score: float) -> None:
        self.function, self.score = function, score
        self.declared = sorted({"size", "score"} & inspect.signature(function).parameters.keys())
        self.__name__: str = getattr(function, "__name__", type(function).__name__)

    def __call__(self, outputs: Any, size: Any = ()) -> dict[str, Any] | None:
        offered = {"size": tuple(map(int, size)), "score": self.score}
        answer = self._plain()(outputs, **{name: offered[name] for name in self.declared})
        if answer is None:
            return None
        fields = dict(answer) if isinstance(answer, Mapping) else {"boxes": answer}
        boxes = np.asarray(fields.pop("boxes", None), np.float32)
        if boxes.size == 0:
            boxes = boxes.reshape(0, 6)
        elif boxes.ndim == 3 and len(boxes) == 1:
            boxes = boxes[0]
        points = fields.pop("points", None)
        if fields or boxes.ndim != 2 or boxes.shape[1] != 6:
            given = f"a dict of {list(answer)}" if isinstance(answer, Mapping) else "an array"
            raise ValueError(
                "a decoder returns Nx6 rows of x1, y1, x2, y2, score, class, or a dict of such 'boxes' and 'points', "
                f"and this returned {given} with boxes of the shape {boxes.shape}"
            )
        if points is None or len(boxes) == 0:
            points = np.zeros((len(boxes), 0, 2))
        elif np.ndim(points) != 3:
            raise ValueError(f"a decoder's 'points' are NxKx2 or NxKx3, and these have the shape {np.shape(points)}")
        return {"boxes": boxes, "points": np.asarray(points, np.float32)}

    def _plain(self) -> Function:
        """What `skerry.op` has decorated builds a step when it is called."""
        return getattr(self.function, "_function", self.function)


def taking_functions(
    detect: Callable[..., Value], halves: Callable[[str], Callable[..., Value]]
) -> Callable[..., Value]:
    """Lets `detect` take a function as its decoder. `halves` gives the function for an op's name."""

    @functools.wraps(detect)
    def detect_with_any_decoder(*values: Any, **keywords: Any) -> Value:
        if not callable(keywords.get("decoder")):
            return detect(*values, **keywords)
        function = keywords.pop("decoder")
        if "model" not in keywords and not values:
            raise UsageError("detect: 'model' is missing; give it first")
        model, values = (keywords.pop("model"), values) if "model" in keywords else (values[0], values[1:])
        where = {key: keywords.pop(key) for key in ("regions", "every") if key in keywords}
        operands = [halves("skerry:run_detector")(model, *values, **where)]
        to_boxes = halves("skerry:to_boxes")
        score = keywords.get("score")
        decoder = _Decoder(
            function, inspect.signature(to_boxes).parameters["score"].default if score is None else score
        )
        if "size" in decoder.declared:
            operands.append(step("skerry:input_size", [], {"model": model}))
        return to_boxes(step_for_each(decoder, _CANDIDATES, operands), model=model, **keywords)

    return detect_with_any_decoder
