"""Names of files, on their way to C++."""

import os
from typing import TypeAlias

from ._errors import UsageError

Path: TypeAlias = str | os.PathLike[str]


def path_of(path: Path | bytes) -> str:
    if "\0" in (name := os.fsdecode(path)):
        shown = "the URL" if "://" in name else repr(name)
        raise UsageError(f"{shown} holds a null character, which no file's name can; remove it")
    return name
