"""Does the work of `skerry run --results` from Python, and also reads each frame's boxes, scores and points."""

import json
import sys
import time

import skerry as sk


def main() -> None:
    file, precision, video, frames, results, *given = sys.argv[1:]
    settings = dict(setting.split("=", 1) for setting in given)
    whole = sk.load(file, settings=settings, precision="auto" if precision == "auto" else "f32")
    pipeline = whole.with_outputs(*(name for name in whole.outputs if name != "picture"))
    times = []
    for result in pipeline.stream(sk.Source(video, frames=int(frames)), results=results):
        for output in result.values():
            if isinstance(output, sk.Regions):
                _ = output.boxes, output.scores, output.points
        times.append((time.perf_counter(), time.process_time()))
    # The program's clock runs from when it has compiled and has a frame, until its last result.
    seconds, processor_seconds = (last - first for first, last in zip(times[0], times[-1], strict=True))
    print(json.dumps({"frames": len(times) - 1, "seconds": seconds, "processor_seconds": processor_seconds}))


if __name__ == "__main__":
    main()
