"""Videos whose events are a flash in one corner, the pipeline that finds those, and servers on loopback."""

import contextlib
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ["SKERRY_BUILD"]) / "bin/skerry"
SUPPORT = ROOT / "tests/support"
H264 = "-c:v libx264 -preset veryfast -g 10 -sc_threshold 0 -bf 0"
B_FRAMES = "-c:v libx264 -preset veryfast -g 10 -sc_threshold 0 -bf 3 -b_strategy 0"

PIPELINE = """
skerry: 1
inputs: [frame]
steps:
  gray: {op: convert_color, in: frame, to: gray}
  corner: {op: crop, in: gray, size: [8, 8]}
  level: {op: reduce_mean, in: corner}
  flash: {expr: "level > 128"}
  soon: {op: upcoming, in: flash, frames: 40}
  third: {op: every, in: flash, n: 3}
  dark: {op: threshold, in: gray, value: 255, max: 0}
  some: {op: every, in: dark, n: 3}
  never: {op: when, in: dark, if: bright}
  bright: {expr: "level > 300"}
"""


def write_pipeline(folder: Path, outputs: str = "flash") -> Path:
    path = folder / "flash.yaml"
    path.write_text(f"{PIPELINE}outputs: [{outputs}]\n")
    return path


def ffmpeg(arguments: str) -> bytes:
    """A complaint is a failure too."""
    done = subprocess.run(["ffmpeg", "-v", "error", "-nostdin", *arguments.split()], capture_output=True, check=False)
    assert (done.returncode, done.stderr.decode()) == (0, "")
    return done.stdout


def film(path: Path, flashes: list[int], codec: str = H264, frames: int = 100, size: str = "96x64") -> Path:
    """At 10 frames a second, each unlike the others."""
    flash = "+".join(f"eq(n\\,{number})" for number in flashes) or "0"
    box = "drawbox=0:0:16:16:{}:fill"
    scene = f"testsrc2=s={size}:r=10,noise=alls=9:allf=t,{box.format('black')},{box.format('white')}:enable={flash}"
    ffmpeg(f"-f lavfi -i {scene} -frames:v {frames} -threads 1 {codec} {path}")
    return path


def decoded(path: Path) -> list[tuple[float, str]]:
    """Each frame's time and checksum."""
    lines = ffmpeg(f"-i {path} -an -fps_mode passthrough -enc_time_base 1/1000 -noautoscale -f framemd5 -").decode()
    rows = [line.split(",") for line in lines.splitlines() if not line.startswith("#")]
    return [(int(row[2]) / 1000, row[5].strip()) for row in rows]


def span_of(clip: Path, source: Path) -> tuple[int, int]:
    """The numbers of its first and last frames, once it is sure that it has all between them, exactly and evenly."""
    times, sums = zip(*decoded(clip), strict=True)
    own = [checksum for _, checksum in decoded(source)]
    first = own.index(sums[0])
    assert list(sums) == own[first : first + len(sums)]
    assert [round(each - times[0], 2) for each in times] == [number / 10 for number in range(len(times))]
    return first, first + len(sums) - 1


def eventually(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextlib.contextmanager
def server(script: str, *arguments: object) -> Iterator[tuple["subprocess.Popen[str]", int]]:
    command = ["/usr/bin/python3", str(SUPPORT / script), *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield process, int(process.stdout.readline())
        finally:
            process.kill()
