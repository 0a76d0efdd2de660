"""Copies the libraries that a build needs beside it, lists their licences, and checks that the whole is portable."""

import re
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import filterfalse
from pathlib import Path

import elf
from packages import MISSING_TEXTS
from prefix import SUFFIX, Record, licence_texts, records
from tools import run

BUNDLED_NAME = re.compile(rb"lib[\w.+-]+?" + re.escape(SUFFIX.encode()))
# src/platform/bundled.hpp has it too.
SYMBOL_PREFIX = "skerry_"
# Those of the linker, and those of the C++ library that others have copies of.
SHARED_SYMBOL = re.compile(
    r"_(init|fini|end|edata|_bss_start)$|_Z(T[ISV]|GV)?Z?N?K?(S[tadios]|9__gnu_cxx)|_Z(n[wa]|d[la])"
)
# Skerry's own, and those of the wheels that it depends on.
NEIGHBOURS = ("libskerry", "libHalide.so", "libopenvino.so", "libtbb.so")

NOTICE = """# What Skerry bundles

Each package's licence is in the folder of its name. Where that also holds the GPL, it is for programs of the package
that are not here, or because the LGPL refers to it.

The sources are those of conda-forge's recipe or of Debian's source package, in the version below. The libraries under
the LGPL, the MPL and the EPL are separate files. Only their names and those of their symbols were changed, by
`scripts/wheel` in Skerry's source, which also builds Skerry again with any other version of them.

| Package | Version | Licence | Origin | Files |
|---|---|---|---|---|
{rows}

The C++ archive also holds Halide, OpenVINO, oneTBB and ONNX Runtime as their makers built them, with their licences.
The compiler adds parts of its own support libraries, under the GCC Runtime Library Exception. This software is based in
part on the work of the Independent JPEG Group and of the FreeType Team.
"""


def _names_in(file: Path) -> set[str]:
    """Of the libraries that it is linked to, and of those that it loads on first use."""
    return {name.decode() for name in BUNDLED_NAME.findall(file.read_bytes())}


def copy_libraries(users: Sequence[Path], prefix: Path, folder: Path) -> set[str]:
    folder.mkdir(parents=True, exist_ok=True)
    copied: set[str] = set()
    wanted = {name for file in users for name in _names_in(file)}
    while wanted := wanted - copied:
        name = wanted.pop()
        shutil.copy(prefix / "lib" / name, folder)
        copied.add(name)
        wanted |= set(elf.needed(folder / name)) - elf.SYSTEM_LIBRARIES
    return copied


def rename_symbols(users: Sequence[Path], libraries: set[str], folder: Path, env: Mapping[str, str]) -> None:
    """A symbol binds to the first library that has it, so a host's dav1d would otherwise serve the bundled FFmpeg."""
    defined = {name: set(filterfalse(SHARED_SYMBOL.match, elf.defined_symbols(folder / name))) for name in libraries}

    @cache
    def within_reach(file: Path) -> set[str]:
        needed = libraries.intersection(elf.needed(file))
        return set().union(*(defined[name] | within_reach(folder / name) for name in needed))

    for file in [*users, *(folder / name for name in libraries)]:
        if symbols := defined.get(file.name, set()) | (within_reach(file) & elf.undefined_symbols(file)):
            with tempfile.NamedTemporaryFile("w") as names:
                names.writelines(f"{symbol} {SYMBOL_PREFIX}{symbol}\n" for symbol in sorted(symbols))
                names.flush()
                run("patchelf", "--rename-dynamic-symbols", names.name, file, env=env)


def write_licences(libraries: set[str], prefix: Path, folder: Path) -> list[Record]:
    used = [record for record in records(prefix) if record.static or libraries & set(record.libraries)]
    if unknown := libraries.difference(*(record.libraries for record in used)):
        sys.exit(f"No package has {', '.join(sorted(unknown))}; delete {prefix} to build it again.")
    rows = []
    for record in used:
        shutil.copytree(licence_texts(prefix, record.name), folder / record.name, dirs_exist_ok=True)
        for part, texts in MISSING_TEXTS.items():
            if part in f"{record.name} {record.licence}":
                for text in texts:
                    shutil.copy(text, folder / record.name)
        files = ", ".join(f"`{name}`" for name in record.libraries if name in libraries) or "compiled in"
        rows.append(f"| {record.name} | {record.version} | {record.licence} | {record.origin} | {files} |")
    (folder / "BUNDLED.md").write_text(NOTICE.format(rows="\n".join(rows)))
    return used


def _faults_of(file: Path, libraries: set[str]) -> list[str]:
    allowed = elf.SYSTEM_LIBRARIES | libraries
    faults = [f"needs {name}" for name in elf.needed(file) if name not in allowed and not name.startswith(NEIGHBOURS)]
    faults += [f"needs {version}" for version in elf.too_new(file)]
    faults += [f"searches {folder}" for folder in elf.run_path(file) if not folder.startswith("$ORIGIN")]
    # FFmpeg's libraries state the licence that their configuration gave them.
    if re.search(rb"lib\w+ license: (?!LGPL)", file.read_bytes()):
        faults.append("is not under the LGPL")
    return [f"{file.name} {fault}" for fault in faults]


def add(
    users: Sequence[Path], prefix: Path, library_folder: Path, licence_folder: Path, env: Mapping[str, str]
) -> None:
    libraries = copy_libraries(users, prefix, library_folder)
    rename_symbols(users, libraries, library_folder, env)
    used = write_licences(libraries, prefix, licence_folder)
    faults = [f"{record.name} is under the GPL" for record in used if re.search(r"\bA?GPL", record.licence)]
    for file in [*users, *(library_folder / name for name in sorted(libraries))]:
        faults += _faults_of(file, libraries)
    if faults:
        sys.exit("\n  ".join(["The build cannot be given out, since", *faults]))
