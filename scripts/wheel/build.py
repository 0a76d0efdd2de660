"""Builds the wheel and the C++ archive that run on any x86-64 Linux with glibc 2.28.

toolchain  a compiler for such a system
prefix     the libraries that `packages` names
build      Skerry against those: once for each Python, and once for the archive. ccache makes the repeats cheap
bundle     copies in the libraries that it needs, and checks the result
"""

import argparse
import os
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

import bundle
import elf
import prefix
import toolchain
from debian_sources import DebianSources
from packages import COMPILED_IN, PYTHONS
from tools import CORES, Stamp, conda_install, remove, run, say

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / ".deps/portable"
PREFIX = WORK / "prefix"
LARGEST_WHEEL = 60_000_000


def install_python(version: str) -> Path:
    """With the versions of this Python's packages."""
    folder = WORK / f"python{version}"
    requirements = [f"{name}=={metadata.version(name)}" for name in ("nanobind", "numpy", "scikit-build-core")]
    stamp = Stamp(folder, "python", requirements)
    if not stamp.is_current():
        remove(folder)
        conda_install(folder, [f"python={version}", "pip", "wheel"])
        run(folder / "bin/python", "-m", "pip", "install", *requirements)
        stamp.write()
    return folder / "bin/python"


def cmake_options(onnxruntime: Path, onnxruntime_library: Path) -> list[str]:
    site = Path(sysconfig.get_path("platlib"))
    sdks = site / "halide/lib64/cmake", site / "openvino/cmake", site / "nvidia/cuda_runtime", onnxruntime
    return [
        f"-DCMAKE_PREFIX_PATH={';'.join(map(str, sdks))}",
        f"-DONNXRUNTIME_LIBRARY={onnxruntime_library}",
        f"-DCMAKE_BUILD_RPATH={PREFIX}/lib",
        # OpenCV is static, and these are what it needs.
        "-DCMAKE_CXX_STANDARD_LIBRARIES=-lz -ldl",
    ]


def unpacked_wheel(version: str, options: list[str], env: Mapping[str, str], scratch: Path) -> Path:
    say(f"Building Skerry for Python {version}")
    python = install_python(version)
    folder = scratch / version
    settings = [f"-Cbuild-dir={ROOT}/build/portable-{version}"]
    settings += [f"-Ccmake.define.{option.removeprefix('-D')}" for option in options]
    run(python, "-m", "pip", "wheel", ROOT, "--no-build-isolation", "--no-deps", "-w", folder, *settings, env=env)
    run(python, "-m", "wheel", "unpack", *folder.glob("*.whl"), "--dest", folder)
    return next(path for path in folder.iterdir() if path.is_dir())


def build_wheel(options: list[str], env: Mapping[str, str], scratch: Path, dist: Path) -> Path:
    """Python 3.11 lacks the stable ABI that nanobind needs. It has a module of its own, which it prefers."""
    oldest, tree = (unpacked_wheel(version, options, env, scratch) for version in PYTHONS)
    shutil.copy(next(oldest.glob("skerry/_core.*.so")), tree / "skerry")
    [info] = tree.glob("*.dist-info")
    own = list(filter(elf.is_elf, tree.glob("skerry/*")))
    bundle.add(own, PREFIX, tree / "skerry.libs", info / "licenses", env)

    wheel = install_python(PYTHONS[-1]), "-m", "wheel"
    run(*wheel, "pack", tree, "--dest-dir", scratch)
    tags = "--python-tag", f"cp{PYTHONS[0].replace('.', '')}", "--platform-tag", "manylinux_2_28_x86_64"
    file = scratch / run(*wheel, "tags", *tags, *scratch.glob("*.whl")).strip()
    if file.stat().st_size > LARGEST_WHEEL:
        sys.exit(f"The wheel has {file.stat().st_size:,} bytes, and may have {LARGEST_WHEEL:,}; bundle less.")
    return Path(shutil.move(file, dist / file.name))


def build_archive(version: str, options: list[str], env: Mapping[str, str], scratch: Path, dist: Path) -> Path:
    say("Building the C++ archive")
    build = ROOT / "build/portable-archive"
    release = "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CXX_FLAGS_RELEASE=-O2 -DNDEBUG", "-DSKERRY_TESTS=OFF"
    run("cmake", "-S", ROOT, "-B", build, *release, *options, env=env)
    run("cmake", "--build", build, env=env)
    tree = scratch / f"skerry-{version}-linux-x86_64"
    run("cmake", "--install", build, "--prefix", tree, "--strip", env=env)
    own = list(filter(elf.is_elf, [*tree.glob("bin/*"), *tree.glob("lib/*")]))
    bundle.add(own, PREFIX, tree / "lib/skerry", tree / "share/doc/skerry/licenses", env)
    file = dist / f"{tree.name}.tar.gz"
    run("tar", "--create", "--gzip", "--owner=0", "--group=0", "--file", file, "--directory", scratch, tree.name)
    return file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dist", type=Path)
    parser.add_argument("--mirror", required=True, help="of Debian, for its sources")
    parser.add_argument("--security-mirror", required=True)
    parser.add_argument("--onnxruntime", type=Path, required=True, help="the prefix of its headers")
    parser.add_argument("--onnxruntime-library", type=Path, required=True)
    arguments = parser.parse_args()
    os.environ["CMAKE_BUILD_PARALLEL_LEVEL"] = str(CORES)

    toolchain.install(WORK / "toolchain")
    env = toolchain.environment(WORK / "toolchain", PREFIX)
    prefix.install(PREFIX, env, DebianSources(WORK / "apt", arguments.mirror, arguments.security_mirror))
    for package, licence in COMPILED_IN.items():
        prefix.record_python_package(PREFIX, package, licence)
    # The linker follows libskerry's run path inside the sysroot, where it finds neither Halide nor OpenVINO.
    env["LDFLAGS"] += " -Wl,--allow-shlib-undefined"
    options = cmake_options(arguments.onnxruntime, arguments.onnxruntime_library)
    arguments.dist.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as scratch:
        wheel = build_wheel(options, env, Path(scratch), arguments.dist)
        archive = build_archive(wheel.name.split("-")[1], options, env, Path(scratch), arguments.dist)
    for file in wheel, archive:
        print(f"{file}, {file.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
