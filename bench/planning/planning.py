"""How long planning takes as graphs grow."""

import argparse
import subprocess
import sys
from pathlib import Path

parser = argparse.ArgumentParser(prog="./dev bench planning", description=__doc__)
parser.add_argument("--data", help="not needed")
parser.parse_args()
sys.exit(subprocess.call([Path(__file__).resolve().parents[2] / "build/bin/bench_planning"]))
