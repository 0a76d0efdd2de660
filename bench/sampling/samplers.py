"""Takes every Nth frame of a clip in one way, and saves the middle of each. Usage: NAME CLIP N FILE.npz"""

import subprocess
import sys
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.uint8]
# A frame as BGR, as its Y plane, or both.
Sample = dict[str, Array]

WIDTH, HEIGHT, FPS = 1920, 1080, 30
KEY_INTERVAL = 250


def skerry(clip: str, step: int) -> Iterator[Sample]:
    import skerry as sk

    frame = sk.input("frame")
    pipeline = sk.compile(frame, {"frame": frame, "bgr": sk.convert_color(frame, to="bgr")})  # type: ignore[attr-defined]
    for result in pipeline.stream(sk.Source(clip, sample_rate=FPS / step)):
        yield {"bgr": result["bgr"], "y": result["frame"].planes[0]}


def decord(clip: str, step: int) -> Iterator[Sample]:
    """`get_batch`, in batches that fit the memory."""
    from decord import VideoReader

    reader = VideoReader(clip)
    indices = range(0, len(reader), step)
    for first in range(0, len(indices), 16):
        for rgb in reader.get_batch(list(indices[first : first + 16])).asnumpy():
            yield {"bgr": rgb[..., ::-1]}


def opencv(clip: str, step: int) -> Iterator[Sample]:
    """It seeks if the samples are further apart than the key frames. Otherwise `grab` is several times faster."""
    import cv2

    capture = cv2.VideoCapture(clip)
    for index in range(0, int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), step):
        if step > KEY_INTERVAL:
            capture.set(cv2.CAP_PROP_POS_FRAMES, index)
        elif index > 0:
            for _ in range(step - 1):
                capture.grab()
        yield {"bgr": capture.read()[1]}


def ffmpeg(clip: str, step: int) -> Iterator[Sample]:
    """The `fps` filter. It is spared the conversion to BGR."""
    command = ["ffmpeg", "-v", "error", "-nostdin", "-i", clip, "-vf", f"fps={FPS}/{step}:round=up"]
    with subprocess.Popen([*command, "-f", "rawvideo", "-"], stdout=subprocess.PIPE) as process:
        assert process.stdout
        while planes := process.stdout.read(WIDTH * HEIGHT * 3 // 2):
            yield {"y": np.frombuffer(planes, np.uint8, WIDTH * HEIGHT).reshape(HEIGHT, WIDTH)}


def main() -> None:
    name, clip, step, path = sys.argv[1:]
    sampler = {"skerry": skerry, "decord": decord, "opencv": opencv, "ffmpeg": ffmpeg}[name]
    kept: dict[str, list[Array]] = {}
    for sample in sampler(clip, int(step)):
        for key, picture in sample.items():
            kept.setdefault(key, []).append(picture[444:636, 800:1120].copy())
    np.savez(path, **{key: np.stack(pictures) for key, pictures in kept.items()})  # type: ignore[arg-type]


if __name__ == "__main__":
    main()
