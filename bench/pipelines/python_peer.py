"""A pipeline as glue in Python, on OpenCV and OpenVINO.

usage: python_peer.py loop|async PIPELINE PRECISION DETECTOR SECOND_MODEL VIDEO FRAMES RESULTS

`loop` does one thing after another, each on its library's own threads. `async` reads on a second thread, and keeps a
request of each model running on each core, as OpenVINO's manual advises for throughput.
"""

import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from typing import Any, TypeVar

import cv2
import numpy as np
import openvino as ov
from cascades import CASCADES, Cascade, ModelInput, Outputs
from peer import Array, Face, frames_of, on_a_thread, timed, write_faces

CORES = len(os.sched_getaffinity(0))
T = TypeVar("T")


def compile_for_pictures(core: Any, path: str, wanted: ModelInput, config: dict[str, str]) -> Any:
    """OpenVINO converts the bytes, which is faster than NumPy."""
    editor = ov.preprocess.PrePostProcessor(core.read_model(path))
    editor.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
    editor.input().model().set_layout(ov.Layout(wanted.layout))
    steps = editor.input().preprocess().convert_element_type(ov.Type.f32)
    if (wanted.mean, wanted.std) != (0, 1):
        steps.mean(wanted.mean).scale(wanted.std)
    return core.compile_model(editor.build(), "CPU", config)


class Model:
    def __init__(self, core: Any, path: str, wanted: ModelInput, config: dict[str, str], requests: int) -> None:
        """Without `requests`, each run blocks its caller."""
        streams = {"NUM_STREAMS": str(requests)} if requests else {}
        compiled = compile_for_pictures(core, path, wanted, config | streams)
        self.rgb = wanted.rgb
        self.names = [output.get_names() for output in compiled.outputs]
        self.request = None if requests else compiled.create_infer_request()
        self.queue = ov.AsyncInferQueue(compiled, requests or 1)
        self.queue.set_callback(lambda request, held: self.finish(request, held[0]))
        blank = np.zeros(compiled.input().shape, np.uint8)[0]
        for first_run in [self.submit(blank) for _ in range(requests or 1)]:
            first_run.result()

    def submit(self, picture: Array) -> Future[Outputs]:
        batch = (cv2.cvtColor(picture, cv2.COLOR_BGR2RGB) if self.rgb else picture)[None]
        outputs: Future[Outputs] = Future()
        if self.request is None:
            # The request reads `batch` in place, so that must live until the callback.
            self.queue.start_async(batch, (outputs, batch), share_inputs=True)
        else:
            self.request.infer(batch, share_inputs=True, share_outputs=True)
            self.finish(self.request, outputs)
        return outputs

    def finish(self, request: Any, outputs: Future[Outputs]) -> None:
        arrays = (tensor.data.copy() for tensor in request.output_tensors)
        outputs.set_result({name: array for names, array in zip(self.names, arrays, strict=True) for name in names})


def started_ahead(items: Iterable[T], count: int) -> Iterator[T]:
    """Gives each item once `count` later ones have been made."""
    made: deque[T] = deque()
    for item in items:
        made.append(item)
        if len(made) > count:
            yield made.popleft()
    yield from made


def faces_in(
    frames: Iterable[Array], cascade: Cascade, first: Model, second: Model, ahead: int
) -> Iterator[list[Face]]:
    searches = ((first.submit(picture), crops) for picture, crops in map(cascade.search, frames))
    fits = (
        [(second.submit(picture), face) for picture, face in crops(found.result())]
        for found, crops in started_ahead(searches, ahead)
    )
    for faces in started_ahead(fits, ahead):
        yield [face(fitted.result()) for fitted, face in faces]


def main(
    mode: str, name: str, precision: str, detector: str, second: str, video: str, count: str, results: str
) -> None:
    cascade, core = CASCADES[name], ov.Core()
    config = {"INFERENCE_PRECISION_HINT": "f32"} if precision == "f32" else {}
    requests = CORES if mode == "async" else 0
    first_model = Model(core, detector, cascade.detector, config, requests)
    second_model = Model(core, second, cascade.second, config, requests)
    frames = frames_of(cv2.VideoCapture(video), int(count))
    if mode == "async":
        # The cores are busy already, so OpenCV's threads would only cost time.
        cv2.setNumThreads(1)
        frames = on_a_thread(frames)
    write_faces(timed(faces_in(frames, cascade, first_model, second_model, requests)), results)


if __name__ == "__main__":
    main(*sys.argv[1:])
