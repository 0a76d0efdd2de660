"""Running the programs that the other modules need."""

import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path

CORES = len(os.sched_getaffinity(0))


def run(*command: object, folder: Path | None = None, env: Mapping[str, str] | None = None) -> str:
    """Gives what it printed, and shows that only if it fails."""
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{done.stdout[-6000:]}{done.stderr[-6000:]}\nThis failed: {shlex.join(words)}")
    return done.stdout


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def conda_install(folder: Path, packages: Iterable[str], *options: str) -> None:
    """The files are copies, since some are then changed."""
    channel = "--override-channels", "--channel", "conda-forge"
    run("micromamba", "create", "--yes", "--always-copy", *channel, "--prefix", folder, *options, *packages)


def remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)


class Stamp:
    """Records in a folder that a step was finished, and with which settings."""

    def __init__(self, folder: Path, name: str, settings: object) -> None:
        self._file = folder / f"{name}.done"
        self._digest = hashlib.sha256(repr(settings).encode()).hexdigest()

    def is_current(self) -> bool:
        return self._file.exists() and self._file.read_text() == self._digest

    def write(self) -> None:
        self._file.write_text(self._digest)
