"""What a program or a shared library needs, and what manylinux_2_28 lets it need."""

import re
from pathlib import Path

from tools import run

SYSTEM_LIBRARIES = {
    "ld-linux-x86-64.so.2",
    "libc.so.6",
    "libdl.so.2",
    "libgcc_s.so.1",
    "libm.so.6",
    "libpthread.so.0",
    "librt.so.1",
    "libstdc++.so.6",
}
NEWEST_SYMBOLS = {"GLIBC": (2, 28), "GLIBCXX": (3, 4, 24), "CXXABI": (1, 3, 11), "GCC": (7, 0, 0)}


def is_elf(file: Path) -> bool:
    if file.is_symlink() or not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"


def is_library(file: Path) -> bool:
    return ".so" in file.name and is_elf(file) and bool(_entries(file, "SONAME"))


def _entries(file: Path, tag: str) -> list[str]:
    return re.findall(rf"(?m)^ +(?:{tag}) +(.+)$", run("objdump", "--private-headers", file))


def soname(file: Path) -> str:
    return _entries(file, "SONAME")[0]


def needed(file: Path) -> list[str]:
    return _entries(file, "NEEDED")


def run_path(file: Path) -> list[str]:
    return [folder for entry in _entries(file, "RUNPATH|RPATH") for folder in entry.split(":")]


def _symbols(file: Path, which: str) -> set[str]:
    """Without the names of versions, which are absolute symbols."""
    rows = (line.split() for line in run("nm", "--dynamic", "--portability", which, file).splitlines())
    return {row[0].partition("@")[0] for row in rows if row[1] != "A"}


def defined_symbols(file: Path) -> set[str]:
    return _symbols(file, "--defined-only")


def undefined_symbols(file: Path) -> set[str]:
    return _symbols(file, "--undefined-only")


def too_new(file: Path) -> list[str]:
    """The versions of the system's symbols that it needs, and that an old system lacks."""
    references = run("objdump", "--private-headers", file).partition("Version References:")[2]
    versions = re.findall(rf"\b({'|'.join(NEWEST_SYMBOLS)})_(\S+)", references)
    return [
        f"{family}_{version}"
        for family, version in versions
        if not re.fullmatch(r"[\d.]+", version) or tuple(map(int, version.split("."))) > NEWEST_SYMBOLS[family]
    ]
