"""A frame every 10 s, and one a second, from long 1080p H.264: Skerry beside decord, OpenCV and FFmpeg."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from pictures import Array, make
from PIL import Image

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PEER_PYTHON = ROOT / ".deps/bench-sampling/bin/python"
FPS = 30
# Three whole groups of x264's 250 frames, so that the copies join without a short one.
PIECE_SECONDS = 25
PEERS = {"decord": "decord", "opencv": "OpenCV", "ffmpeg": "FFmpeg's `fps`"}
# The peers' own conversions to BGR round differently. A neighbouring frame is off by far more, since the picture moves.
MOST_LEVELS = 3


def ffmpeg(*arguments: str | Path) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *arguments], check=True)


def make_piece(path: Path, scratch: Path) -> None:
    print(f"Making {path.name}", file=sys.stderr)
    Image.fromarray(make("rgb", (3000, 1300))[1]).save(scratch / "scene.ppm")
    pan = "crop=1920:1080:'540+500*sin(t/2)':'110+60*sin(t)',noise=alls=3:allf=t"
    x264 = f"-frames:v {PIECE_SECONDS * FPS} -c:v libx264 -preset veryfast -b:v 4M -f mp4"
    partial = path.with_suffix(".partial")
    path.parent.mkdir(exist_ok=True)
    filters = f"format=yuv420p,loop=-1:1,{pan}"
    ffmpeg("-framerate", str(FPS), "-i", scratch / "scene.ppm", "-vf", filters, *x264.split(), partial)
    partial.rename(path)


def make_clip(seconds: int, scratch: Path) -> Path:
    piece, clip = ROOT / ".deps/clips/sampling.mp4", scratch / "clip.mp4"
    if not piece.exists():
        make_piece(piece, scratch)
    ffmpeg("-stream_loop", str(seconds // PIECE_SECONDS - 1), "-i", piece, "-c", "copy", clip)
    return clip


def sample(name: str, clip: Path, step: int) -> tuple[float, dict[str, Array]]:
    """The processor seconds of the whole process, and what it kept of the frames."""
    python = sys.executable if name == "skerry" else PEER_PYTHON
    kept = clip.with_name("kept.npz")
    environment = os.environ | {"PYTHONPATH": str(ROOT / "build/python")}
    with subprocess.Popen([python, HERE / "samplers.py", name, clip, str(step), kept], env=environment) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{name} failed.")
    return usage.ru_utime + usage.ru_stime, dict(np.load(kept))


def check(name: str, ours: dict[str, Array], theirs: dict[str, Array]) -> None:
    [(key, pictures)] = theirs.items()
    if pictures.shape != ours[key].shape:
        raise SystemExit(f"{name} gave {len(pictures)} frames, and Skerry {len(ours[key])}.")
    distance = np.abs(pictures.astype(np.int16) - ours[key]).max()
    if distance > (MOST_LEVELS if key == "bgr" else 0):
        raise SystemExit(f"{name}'s pixels differ from Skerry's by up to {distance} levels.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench sampling", description=__doc__)
    parser.add_argument("--seconds", type=int, default=300, help="the clip's length; 300 by default")
    parser.add_argument("--data", help="not needed: the clip is generated")
    options = parser.parse_args()
    if options.seconds < PIECE_SECONDS or options.seconds % PIECE_SECONDS:
        parser.error(f"--seconds is a multiple of {PIECE_SECONDS}")

    with tempfile.TemporaryDirectory() as scratch:
        clip = make_clip(options.seconds, Path(scratch))
        # The first run fills the cache of compiled code.
        sample("skerry", clip, options.seconds * FPS)
        print(f"# Sampling {options.seconds} s of 1080p H.264, in processor seconds\n")
        print(f"| One frame every | Skerry | {' | '.join(PEERS.values())} | Skerry over the fastest |")
        print("|---" * (len(PEERS) + 3) + "|")
        for interval in (10, 1):
            seconds, ours = sample("skerry", clip, interval * FPS)
            others = []
            for name, title in PEERS.items():
                their_seconds, theirs = sample(name, clip, interval * FPS)
                check(title, ours, theirs)
                others.append(their_seconds)
            times = " | ".join(f"{each:.1f}" for each in (seconds, *others))
            print(f"| {interval} s | {times} | {seconds / min(others):.2f} |")


if __name__ == "__main__":
    main()
