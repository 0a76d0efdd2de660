"""Runs the formatters and linters on the files named, or on every file that git does not ignore."""

import argparse
import hashlib
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSED = ROOT / ".deps" / "tidy-passed"
TIDY = "clang-tidy-22"

# What only Linux, glibc or one kind of processor has.
NOT_PORTABLE = re.compile(
    r'"/(proc|sys)/|<(linux/|link\.h|sys/(eventfd|epoll|inotify|prctl|syscall|auxv)\.h|\w*intrin\.h|arm_neon\.h)'
    r"|\b(__x86_64__|__aarch64__|_Float16|__builtin_cpu_\w+|gnu::target|memfd_create|posix_spawnp?|gettid|renameat2|statx"
    r"|sched_[gs]etaffinity|pthread_\w+_np|F_OFD_\w+)\b"
)


def run(*command: str) -> bool:
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def project_files() -> list[str]:
    listing = subprocess.check_output(["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT, text=True)
    return [name for name in listing.split("\0") if (ROOT / name).is_file()]


def is_portable(source: str) -> bool:
    """Whether the library or the program leaves all that is particular to a system to src/platform."""
    if not source.startswith(("src/", "cli/", "include/", "python/")) or source.startswith("src/platform/"):
        return True
    found = NOT_PORTABLE.search((ROOT / source).read_text())
    if found:
        print(f"{source}: {found.group()} is particular to Linux or to a processor; use it in src/platform")
    return not found


def compile_flags() -> dict[str, list[str]]:
    """Each source's flags, without those that only GCC understands, such as its precompiled headers."""
    flags = {}
    for entry in json.loads((ROOT / "build" / "compile_commands.json").read_text()):
        command = re.sub(r"-Winvalid-pch|-fpch-\S+|-include \S+cmake_pch\S+| -o \S+ -c .*", "", entry["command"])
        # Unlike a shell, shlex would keep the backslash.
        flags[os.path.relpath(entry["file"], ROOT)] = shlex.split(command.replace("\\`", "`"))[1:]
    return flags


def lacks_headers(flags: list[str]) -> bool:
    """Whether the source needs a package under .deps that is not installed, such as a benchmark's peer."""
    folders = [Path(folder) for flag, folder in itertools.pairwise(flags) if flag == "-isystem"]
    return any(".deps" in folder.parts and not folder.exists() for folder in folders)


def fingerprint(source: str, flags: list[str]) -> str:
    """Changes with the checks, the flags, the source and the project's headers that it includes."""
    rule = subprocess.run(["g++", "-MM", *flags, source], cwd=ROOT, capture_output=True, text=True, check=False).stdout
    digest = hashlib.sha256(" ".join(flags).replace(str(ROOT), "").encode())
    for name in [".clang-tidy", source, *shlex.split(rule.replace("\\\n", ""))[1:]]:
        digest.update((ROOT / name).read_bytes())
    return digest.hexdigest()


def tidy(source: str, flags: list[str] | None) -> bool:
    if flags is None:
        print(f"{source}: no target builds this file, so clang-tidy cannot check it")
        return False
    stamp = PASSED / fingerprint(source, flags)
    if stamp.exists():
        return True
    # Clang finds a deprecated call inside GCC 12's own std::stable_sort. The build still checks Skerry's calls.
    command = [TIDY, "--quiet", source, "--", *flags, "-Wno-deprecated-declarations"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        stamp.touch()
    else:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*")
    parser.add_argument("--fix-format", action="store_true", help="format in place, and check nothing")
    arguments = parser.parse_args()
    files = arguments.files or project_files()
    cpp = [name for name in files if name.endswith((".cpp", ".hpp"))]
    python = [name for name in files if name.endswith(".py")]
    typed = [name for name in python if not name.startswith("tests/")]
    if arguments.fix_format:
        return not (run("clang-format-22", "-i", *cpp) and run("ruff", "format", "--quiet", *python))

    results = [
        not cpp or run("clang-format-22", "--dry-run", "--Werror", *cpp),
        not python or run("ruff", "format", "--check", "--quiet", *python),
        not python or run("ruff", "check", "--quiet", *python),
        not typed or run("mypy", "--no-error-summary", *typed),
        *map(is_portable, cpp),
    ]
    PASSED.mkdir(exist_ok=True)
    flags = compile_flags()
    sources = [name for name in cpp if name.endswith(".cpp")]
    if left_out := [name for name in sources if lacks_headers(flags.get(name, []))]:
        print(f"lint: clang-tidy left out {', '.join(left_out)}, whose headers only micromamba can install")
        sources = [name for name in sources if name not in left_out]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results += pool.map(lambda source: tidy(source, flags.get(source)), sources)
    print(f"lint: {len(cpp)} C++ and {len(python)} Python files, {'clean' if all(results) else 'with faults'}")
    return not all(results)


if __name__ == "__main__":
    sys.exit(main())
