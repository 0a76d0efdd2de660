import json
import os
import re
import subprocess
from pathlib import Path

from onnx import parser, save

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["SKERRY_BUILD"])
DEMO = ROOT / ".deps/demo"
CLIP = DEMO / "carphone_pristine.mp4"
FACE_MESH = ROOT / "examples/face_mesh/face_mesh.yaml"
HAS_ONNXRUNTIME = "ONNXRUNTIME_HEADERS-NOTFOUND" not in (BUILD / "CMakeCache.txt").read_text()
# The folder that `./dev wheel` wrote to.
PORTABLE = os.environ.get("SKERRY_DIST")


def portable(pattern):
    return max(Path(PORTABLE).glob(pattern), key=os.path.getmtime)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def unpack_archive(folder):
    folder.mkdir(exist_ok=True)
    run("tar", "xf", portable("skerry-*.tar.gz"), "--strip-components=1", cwd=folder)
    return folder


def libraries_started(*command):
    """Runs a command, and gives its output with every library that it loaded, by dlopen too."""
    done = run(*command, env={"PATH": "/usr/bin:/bin", "LD_DEBUG": "libs", "SKERRY_CACHE_MB": "0"})
    return done.stdout, {Path(path).resolve() for path in re.findall(r"calling init: (/(?!proc/).*)", done.stderr)}


def write_minus_pipeline(folder, engine="onnxruntime"):
    model = '<ir_version: 8, opset_import: ["": 13]> minus (float[2] x) => (float[2] y) { y = Neg(x) }'
    save(parser.parse_model(model), folder / "minus.onnx")
    steps = {"x": {"op": "constant", "value": [1, 2]}, "y": {"op": "infer", "model": "minus", "in": "x"}}
    models = {"minus": {"path": "minus.onnx", "engine": engine}}
    (folder / "p.yaml").write_text(json.dumps({"skerry": 1, "models": models, "steps": steps, "outputs": ["y"]}))
    return folder / "p.yaml"
