"""Streams that are left running: memory, threads and open files over time, load when idle, and a camera's lag."""

import argparse
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

parser = argparse.ArgumentParser(prog="./dev bench streams", description=__doc__)
parser.add_argument("names", nargs="*", help="frames, pipelines, idle or lag; all by default")
parser.add_argument("--data", help="not needed")
names = parser.parse_args().names or ["frames", "pipelines", "idle", "lag"]
demo = [ROOT / "examples/face_mesh/face_mesh.yaml", ROOT / ".deps/demo/carphone_pristine.mp4"]
# A process for each, so that none inherits another's memory.
sys.exit(max(abs(subprocess.call([ROOT / "build/bin/bench_streams", name, *demo])) for name in names))
