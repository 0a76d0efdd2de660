"""1080p H.264 clips, made once from a picture or a small video."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

FRAMES = 240
NOISE = "noise=alls=3:allf=t"
TURN = f"rotate='0.45*sin(t)':ow=1920:oh=1080:c=gray,{NOISE},scale=out_color_matrix=bt709"


@dataclass(frozen=True)
class Recipe:
    source: str
    filters: str


CLIPS = {
    "selfie": Recipe("astronaut.png", f"crop=320:300:64:0,scale=1600:1500,{TURN}"),
    "carphone": Recipe("carphone_pristine.mp4", f"fps=30,scale=1760:1440,setsar=1,{TURN}"),
    "crowd": Recipe("solvay_1927.jpg", f"crop=1920:1080:'540+500*sin(t/2)':'620+60*sin(t)',{NOISE}"),
}


def make_clip(name: str, source: Path, folder: Path) -> Path:
    clip = folder / f"{name}.mp4"
    if not clip.exists():
        print(f"Making {clip.name}", file=sys.stderr)
        folder.mkdir(exist_ok=True)
        repeat = "-stream_loop -1" if source.suffix == ".mp4" else "-loop 1 -framerate 30"
        x264 = f"-frames:v {FRAMES} -c:v libx264 -preset veryfast -b:v 4M -colorspace bt709 -f mp4"
        partial = clip.with_suffix(".partial")
        read = ["ffmpeg", "-v", "error", "-nostdin", "-y", *repeat.split(), "-i", str(source)]
        subprocess.run([*read, "-vf", f"{CLIPS[name].filters},format=yuv420p", *x264.split(), partial], check=True)
        partial.rename(clip)
    return clip
