"""`skerry demo`: the face mesh, from an installed copy."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
MODELS = {"blazeface": "face_detection_short_range.tflite", "landmarks": "face_landmark.tflite"}


def _cache() -> Path:
    shared = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("SKERRY_CACHE") or Path(shared, "skerry")).absolute()


def _sample_clip(folder: Path) -> Path:
    """At its own 176x144, the mesh's points would cover the face."""
    clip = folder / "carphone_704x576.mp4"
    if not clip.exists():
        import skerry as sk
        from skerry._ops import function_for

        frame = sk.input("frame")
        enlarge = sk.compile(frame, {"large": function_for("resize")(frame, size=(704, 576))})
        partial = clip.with_suffix(".partial.mp4")
        for _ in enlarge.stream(folder / "carphone_pristine.mp4", save={"large": partial}):
            pass
        partial.replace(clip)
    return clip


def prepare(words: list[str]) -> list[str]:
    """Fetches what is missing, and gives the arguments for the program."""
    parser = argparse.ArgumentParser(
        prog="skerry demo",
        description="Fit a face mesh to a clip, and write the results to out/. Options of `skerry run` may follow it.",
    )
    parser.add_argument("video", nargs="?", help="a video, a camera or a URL; by default a sample clip")
    own = words[:1] if words and (words[0] in ("-", "-h", "--help") or not words[0].startswith("-")) else []
    video = parser.parse_args(own).video
    folder = _cache() / "demo"
    if subprocess.run([sys.executable, HERE / "fetch_demo_data.py", folder], check=False).returncode != 0:
        sys.exit(1)
    try:
        Path("out").mkdir(exist_ok=True)
    except OSError as error:
        sys.exit(f"cannot make the folder out/: {error.strerror}; run the demo in a folder of your own")
    arguments = ["run", str(HERE / "face_mesh.yaml"), video or str(_sample_clip(folder))]
    for model, file in MODELS.items():
        arguments += ["--set", f"models.{model}.path={json.dumps(str(folder / file), ensure_ascii=False)}"]
    return [*arguments, "--save", "picture=out/face_mesh.mp4", "--results", "out/face_mesh.jsonl", *words[len(own) :]]
