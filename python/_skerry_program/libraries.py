"""The libraries that the wheel does not hold."""

import importlib.util
import os
from pathlib import Path

CURE = (
    "Skerry needs the halide and openvino wheels in its own site-packages. A build from source also needs the "
    "system's packages that docs/install.md lists"
)


def package_folder(name: str) -> Path | None:
    """Finds it without importing it."""
    spec = importlib.util.find_spec(name)
    return Path(spec.origin).parent if spec and spec.origin else None


def find_onnxruntime() -> None:
    """Its wheel puts the version in the library's name, so no run path can find it."""
    if folder := package_folder("onnxruntime"):
        for library in folder.glob("capi/libonnxruntime.so*"):
            os.environ.setdefault("SKERRY_ONNXRUNTIME", str(library))
