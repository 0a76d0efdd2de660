"""How a whole run's processor time and peak memory grow, from a usual size of each input to ten times that."""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from contest import PROGRAMS, print_head, print_row, verdict

# Ten times the size may cost this many times as much. A square would give 100.
MOST_GROWTH = 15
Job = tuple[str, list[str]]


def picture(width: int, height: int) -> str:
    np.save("picture.npy", np.random.default_rng(1).integers(0, 256, (height, width, 3), np.uint8))
    return "picture.npy"


def with_pixels(count: int) -> Job:
    steps = """
  gray: {op: convert_color, in: frame, to: gray}
  soft: {op: gaussian_blur, in: gray, size: 5}
  out: {op: reduce_sum, in: soft}"""
    side = math.isqrt(count)
    return f"inputs: [frame]\nsteps:{steps}", [picture(side, side)] * 20


def with_regions(count: int) -> Job:
    steps = """
  found: {op: to_regions, in: boxes}
  ids: {op: track, in: found}
  crops: {op: to_tensor, in: frame, region: ids, size: 32, color: rgb}
  out: {op: reduce_sum, in: crops}"""
    corners = np.random.default_rng(1).uniform(0, 600, (count, 2))
    np.save("boxes.npy", np.hstack([corners, corners + 300 / math.sqrt(count)]).astype(np.float32))
    video = "-f lavfi -i testsrc=size=640x640 -frames:v 30 -pix_fmt yuv420p clip.y4m"
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *video.split()], check=True)
    return f"inputs: [frame, boxes]\nsteps:{steps}", ["clip.y4m", "boxes.npy"]


def chain(count: int, step: str) -> str:
    steps = "".join(f"\n  s{i + 1}: {{{step.replace('$', f's{i}')}}}" for i in range(count))
    return f"inputs: [s0]\nsteps:{steps}\n  out: {{op: reduce_sum, in: s{count}}}"


def with_fused_steps(count: int) -> Job:
    return chain(count, "op: gaussian_blur, in: $, size: 3"), [picture(64, 64)]


def with_plain_steps(count: int) -> Job:
    return chain(count, "op: add, in: [$, 1]"), [picture(64, 64), "--backends", "opencv"]


def with_aliased_values(count: int) -> Job:
    row = f"&row [{', '.join(['0.5'] * 100)}]"
    return f"steps:\n  out: {{op: constant, value: [{row}{', *row' * (count // 100)}]}}", []


CASES: list[tuple[str, Callable[[int], Job], int]] = [
    ("pixels, 20 pictures", with_pixels, 2_000_000),
    ("regions, tracked and cropped in 30 frames", with_regions, 1000),
    ("steps, compiled to machine code", with_fused_steps, 10),
    ("steps, planned and run op by op", with_plain_steps, 5000),
    ("values in a pipeline file, by aliases", with_aliased_values, 300_000),
]


def cost(job: Job) -> tuple[float, float]:
    """Gives the seconds of processor time, and the peak memory in MB."""
    text, arguments = job
    Path("p.yaml").write_text(f"skerry: 1\noutputs: [out]\n{text}\n")
    command = [str(PROGRAMS / "skerry"), "run", "p.yaml", *arguments, "--threads", "1", "--results", os.devnull]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env={**os.environ, "SKERRY_CACHE_MB": "0"})
    messages = process.stderr.read() if process.stderr else ""
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode != 0:
        sys.exit(messages)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def bench() -> None:
    print_head("Growth: a whole run on one thread", ["Of", "Sizes", "Seconds", "Peak MB"])
    linear = True
    for name, job_of, usual in CASES:
        costs = [cost(job_of(size)) for size in (usual // 10, usual, usual * 10)]
        seconds, megabytes = zip(*costs, strict=True)
        sizes = f"{usual // 10:,} / {usual:,} / {usual * 10:,}"
        print_row([name, sizes, " / ".join(f"{s:.2f}" for s in seconds), " / ".join(f"{m:.0f}" for m in megabytes)])
        linear &= all(large < MOST_GROWTH * middle for _, middle, large in (seconds, megabytes))
    print(f"\nTen times the size costs less than {MOST_GROWTH} times as much: {verdict(linear)}")


def main() -> None:
    argparse.ArgumentParser(prog="./dev bench growth", description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        bench()


if __name__ == "__main__":
    main()
