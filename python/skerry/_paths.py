"""Names of files, on their way to C++."""

import os
from typing import TypeAlias

from ._errors import UsageError

Path: TypeAlias = str | os.PathLike[str]


def path_of(path: Path | bytes) -> str:
    if "\0" in (name := os.fsdecode(path)):
        raise UsageError(f"{name!r} holds a null character, which no file's name can; remove it")
    return name
