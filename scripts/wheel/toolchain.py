"""A compiler whose programs run on glibc 2.28 and the libstdc++ of that time."""

import os
import shutil
from pathlib import Path

from packages import OLD_RUNTIME, TOOLS
from tools import Stamp, conda_install, remove, run, say

TARGET = "x86_64-conda-linux-gnu"


def _use_old_runtime(folder: Path) -> None:
    """Skerry hands strings, streams and exceptions to Halide and OpenVINO, so all must share the system's libstdc++.

    As with Red Hat's toolsets, a program is linked to an old one, and takes what that lacks from the new static one.
    """
    conda_install(folder / "old", OLD_RUNTIME, "--no-deps")
    [own] = folder.glob("lib/gcc/*/*")
    for shared, static in ("libstdc++.so.6", "libstdc++.a"), ("libgcc_s.so.1", "libgcc.a"):
        for place in own, folder / "lib", folder / TARGET / "lib":
            (place / shared).with_suffix("").unlink()
        (own / shared).with_suffix("").write_text(f'GROUP("{folder}/old/lib/{shared}" "{own / static}")\n')
    # These add the toolchain's folder to every run path.
    (own / "specs").unlink()


def install(folder: Path) -> None:
    stamp = Stamp(folder, "toolchain", (TOOLS, OLD_RUNTIME))
    if stamp.is_current():
        return
    say("Installing a compiler for glibc 2.28")
    remove(folder)
    conda_install(folder, TOOLS)
    _use_old_runtime(folder)
    stamp.write()


def environment(folder: Path, prefix: Path) -> dict[str, str]:
    """For a build that sees the libraries under `prefix`, and none of the system's."""
    compiler = folder / "bin" / TARGET
    (folder / "toolchain.cmake").write_text(f"""
set(CMAKE_SYSROOT "{run(f"{compiler}-gcc", "-print-sysroot").strip()}")
set(CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "")
set(CMAKE_AR "{compiler}-ar" CACHE FILEPATH "")
""")
    linker = f"-rpath-link={prefix}/lib", f"-rpath-link={folder}/old/lib", "--exclude-libs=libstdc++.a", "--as-needed"
    kept = {name: value for name, value in os.environ.items() if not name.endswith("FLAGS")}
    return kept | {
        "PATH": f"{os.environ['PATH']}:{folder}/bin",
        "CC": f"{compiler}-gcc",
        "CXX": f"{compiler}-g++",
        "CFLAGS": f"-isystem {prefix}/include",
        "CXXFLAGS": f"-isystem {prefix}/include",
        "LDFLAGS": f"-L{prefix}/lib -pthread -Wl,{','.join(linker)}",
        "PKG_CONFIG": str(shutil.which("pkg-config")),
        "PKG_CONFIG_LIBDIR": f"{prefix}/lib/pkgconfig:{prefix}/share/pkgconfig",
        "PKG_CONFIG_PATH": "",
        "CMAKE_TOOLCHAIN_FILE": str(folder / "toolchain.cmake"),
        "CMAKE_PREFIX_PATH": str(prefix),
        "CMAKE_C_COMPILER_LAUNCHER": "ccache",
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "CMAKE_GENERATOR": "Ninja",
    }
