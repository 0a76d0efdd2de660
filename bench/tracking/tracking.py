"""Trackers on the same boxes: their accuracy by TrackEval at several rates of detection, and their time in a crowd."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]

parser = argparse.ArgumentParser(prog="./dev bench tracking", description=__doc__)
parser.add_argument("--data", type=Path, help="a folder with sequences in MOTChallenge's layout, at any depth")
data = parser.parse_args().data
if data and not any(data.rglob("seqinfo.ini")):
    parser.error(f"there is no seqinfo.ini under {data}; give a folder with sequences in MOTChallenge's layout")
# The peers have an environment of their own, and Skerry's module runs in any.
command: list[str | Path] = [
    ROOT / ".deps/bench-tracking/bin/python",
    "-u",
    HERE / "report.py",
    *([data] if data else []),
]
sys.exit(subprocess.call(command, env=os.environ | {"PYTHONPATH": str(ROOT / "build/python")}))
