"""Fills a folder with the libraries of `packages`, renamed, and with a record of each package's files and licence."""

import json
import re
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from importlib import metadata
from pathlib import Path

import elf
from debian_sources import DebianSources
from packages import BINARIES, OLD_RUNTIME, SOURCES, TOOLS, Binary, Source
from tools import CORES, Stamp, conda_install, remove, run, say

# A process loads one library for each name, so with its usual name a bundled library could be taken for the system's.
SUFFIX = ".skerry"


@dataclass(frozen=True)
class Record:
    """Its licence's texts lie beside it."""

    name: str
    version: str
    licence: str
    origin: str
    libraries: list[str]
    static: bool


def records(prefix: Path) -> list[Record]:
    return [Record(**json.loads(file.read_text())) for file in sorted(prefix.glob("records/*.json"))]


def licence_texts(prefix: Path, name: str) -> Path:
    return prefix / "records" / name


def _write(prefix: Path, record: Record) -> None:
    (prefix / "records" / f"{record.name}.json").write_text(json.dumps(asdict(record)))


def record_python_package(prefix: Path, name: str, licence: str) -> None:
    package = metadata.distribution(name)
    texts = licence_texts(prefix, name)
    texts.mkdir(exist_ok=True)
    for file in package.files or ():
        if file.parent.name == "licenses":
            shutil.copy(file.locate(), texts)
    _write(prefix, Record(name, package.version, licence, "its Python wheel", [], static=True))


def _record(prefix: Path, package: Binary | Source, version: str, origin: str, files: Iterable[Path]) -> None:
    libraries = sorted({elf.soname(file) + SUFFIX for file in files if elf.is_library(file)})
    _write(prefix, Record(package.name, version, package.licence, origin, libraries, package.static))


def _rename_libraries(prefix: Path, env: Mapping[str, str]) -> None:
    """What is built after this is linked to the new names."""
    for file in list(prefix.glob("lib/*.so*")):
        if not elf.is_library(file) or file.name.endswith(SUFFIX):
            continue
        name = elf.soname(file) + SUFFIX
        run("strip", "--strip-unneeded", file)
        run("patchelf", "--set-soname", name, file, env=env)
        run("patchelf", "--set-rpath", "$ORIGIN", file, env=env)
        for needed in elf.needed(file):
            if needed not in elf.SYSTEM_LIBRARIES and not needed.endswith(SUFFIX):
                run("patchelf", "--replace-needed", needed, needed + SUFFIX, file, env=env)
        file.replace(file.with_name(name))
        file.symlink_to(name)


def _install_binaries(prefix: Path, env: Mapping[str, str]) -> None:
    say("Installing the libraries from conda-forge")
    names = [f"{name}={binary.version}" for binary in BINARIES for name in (binary.name, binary.headers) if name]
    conda_install(prefix, names, "--no-deps")
    # Libraries have their prefix built in. The bundled ones must look for settings under /, and not in this folder.
    rooted = prefix.with_name("rooted")
    remove(rooted)
    conda_install(rooted, names, "--no-deps", "--relocate-prefix", "/")
    for file in filter(elf.is_library, rooted.glob("lib/*.so*")):
        file.replace(prefix / "lib" / file.name)
    remove(rooted)
    # Only GLib needs that library. Its header would hide glibc's.
    (prefix / "include/iconv.h").unlink()
    # Only the shared libraries are used, so what a static link would need is not installed.
    for file in prefix.glob("lib/pkgconfig/*.pc"):
        file.write_text(re.sub(r"(?m)^Requires\.private:.*$", "", file.read_text()))

    installed = {
        about["name"]: about for about in map(json.loads, map(Path.read_text, prefix.glob("conda-meta/*.json")))
    }
    for binary in BINARIES:
        about = installed[binary.name]
        texts = Path(installed[binary.headers or binary.name]["extracted_package_dir"], "info/licenses")
        shutil.copytree(texts, licence_texts(prefix, binary.name))
        origin = f"conda-forge, build {about['build']}"
        _record(prefix, binary, about["version"], origin, (prefix / file for file in about["files"]))
    _rename_libraries(prefix, env)


def _compile(source: Source, tree: Path, prefix: Path, env: Mapping[str, str]) -> None:
    build = tree.with_name("build")
    build.mkdir()
    if source.system == "ffmpeg":
        compilers = f"--cc=ccache {Path(env['CC']).name}", f"--cxx={Path(env['CXX']).name}"
        run(tree / "configure", f"--prefix={prefix}", *compilers, *source.options.split(), folder=build, env=env)
        run("make", f"-j{CORES}", "install-libs", "install-headers", folder=build, env=env)
        return
    options = [
        f"CMAKE_INSTALL_PREFIX={prefix}",
        f"BUILD_SHARED_LIBS={not source.static}",
        "CMAKE_BUILD_TYPE=Release",
        *(f"CMAKE_{language}_FLAGS_RELEASE=-O2 -DNDEBUG" for language in ("C", "CXX")),
        "CMAKE_POSITION_INDEPENDENT_CODE=ON",
        "CMAKE_POLICY_VERSION_MINIMUM=3.5",
        "BUILD_TESTING=OFF",
        *source.options.split(),
    ]
    run("cmake", "-S", tree, "-B", build, *(f"-D{option}" for option in options), env=env)
    run("cmake", "--build", build, "--parallel", CORES, "--target", "install", env=env)


def _install_source(source: Source, prefix: Path, env: Mapping[str, str], debian: DebianSources) -> None:
    say(f"Building {source.name}")
    scratch = prefix.with_name("scratch")
    remove(scratch)
    tree = debian.fetch(source.name, scratch)
    _compile(source, tree, prefix, env)

    texts = licence_texts(prefix, source.name)
    texts.mkdir()
    for text in [tree / "debian/copyright", *tree.glob("COPYING*"), *tree.glob("LICENSE*"), *tree.glob("NOTICE*")]:
        # FFmpeg has those for parts that are not built.
        if text.is_file() and not text.name.startswith("COPYING.GPL"):
            shutil.copy(text, texts)
    new_files = (file for file in prefix.glob("lib/*.so*") if not file.name.endswith(SUFFIX))
    _record(prefix, source, debian.version(source.name), "Debian's source package", new_files)
    _rename_libraries(prefix, env)
    remove(scratch)


def install(prefix: Path, env: Mapping[str, str], debian: DebianSources) -> None:
    """Starts afresh if any package has changed, which ccache makes cheap."""
    versions = [debian.version(source.name) for source in SOURCES]
    stamp = Stamp(prefix, "libraries", (TOOLS, OLD_RUNTIME, BINARIES, SOURCES, versions))
    if stamp.is_current():
        return
    remove(prefix)
    _install_binaries(prefix, env)
    for source in SOURCES:
        _install_source(source, prefix, env, debian)
    stamp.write()
