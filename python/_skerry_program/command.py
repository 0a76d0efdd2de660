"""Hands the command line to the program, but for `demo`."""

import os
import subprocess
import sys
from collections.abc import Sequence
from typing import NoReturn

from . import libraries


def _program() -> str:
    return f"{libraries.package_folder('skerry')}/skerry"


def become_program(arguments: Sequence[str]) -> NoReturn:
    libraries.find_onnxruntime()
    os.environ.setdefault("SKERRY_PYTHON", sys.executable)
    os.execv(_program(), ["skerry", *arguments])


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["demo"]:
        from . import demo

        become_program(demo.prepare(arguments[1:]))
    if arguments not in (["-h"], ["--help"]):
        become_program(arguments)
    usage = subprocess.run([_program(), "--help"], stdout=subprocess.PIPE, text=True, check=False)
    print(f"{usage.stdout.rstrip()}\n  {'demo':28}Fit a face mesh to a clip, and write the results to out/")
    sys.exit(usage.returncode)
