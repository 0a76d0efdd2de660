"""Does the work of `skerry run --results` from Python, and also reads each frame's outputs as arrays."""

import json
import sys
import time

import skerry as sk


def main() -> None:
    file, precision, video, frames, results = sys.argv[1:]
    whole = sk.load(file, precision="auto" if precision == "auto" else "f32")
    pipeline = whole.with_outputs(*(name for name in whole.outputs if name != "picture"))
    # The program's figure leaves out compiling and opening too.
    list(pipeline.stream(sk.Source(video, frames=1)))
    stream = pipeline.stream(sk.Source(video, frames=int(frames)), results=results)
    start = time.perf_counter()
    count = sum(bool(dict(result)) for result in stream)
    print(json.dumps({"frames": count, "seconds": time.perf_counter() - start}))


if __name__ == "__main__":
    main()
