"""Tests the code in the README and the manual.

usage: manual.py cpp FILE     writes their C++ snippets into one source
       manual.py check BIN    checks their links, pipelines and options, and runs their commands with the program in BIN
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
FIRST = ROOT / "docs/first-pipeline.md"
BLOCK = re.compile(r"^```([\w+]*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page, *languages):
    """Gives each block's first line, language and text."""
    text = page.read_text()
    return [(text.count("\n", 0, m.start(2)) + 1, m[1], m[2]) for m in BLOCK.finditer(text) if m[1] in languages]


def write_cpp(target):
    """A page is a function, in which each snippet sees the names of those before it."""
    includes, functions = {'#include "given.hpp"'}, []
    for number, page in enumerate(PAGES):
        snippets = []
        for line, _, code in blocks(page, "cpp"):
            includes |= set(re.findall(r"^#include .*", code, re.MULTILINE))
            body = re.sub(r"^#include .*", "", code, flags=re.MULTILINE)
            snippets.append(f'{{\n#line {line} "{page}"\n{body}')
        functions.append(f"void page_{number}() {{\n{''.join(snippets)}{'}' * len(snippets)}}}")
    Path(target).write_text("\n".join([*sorted(includes), *functions, ""]))


def broken_links(page):
    prose = BLOCK.sub("", page.read_text())
    for name in re.findall(r"`((?:src|tests|bench|cli|include)/[a-z_./]*)`", prose):
        if not (ROOT / name).exists():
            yield f"{page}: there is no {name}"
    if page != PAGES[0] and f"({page.relative_to(ROOT)}" not in PAGES[0].read_text():
        yield f"{page}: the README does not link to it"
    for target, anchor in re.findall(r'(?:\]\(|src=")(?!\w+:)([^)#"]*)#?([^)"]*)', prose):
        path = page.parent / target if target else page
        titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor and path.is_file() else []
        anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
        if not path.exists() or (anchor and anchor not in anchors):
            yield f"{page}: the link to {target}#{anchor} is broken"


def completed(fragment):
    """A whole file, whose output needs no model. Its steps' ops, keys and values are checked all the same."""
    steps = fragment.get("steps") or {}
    models = {step["model"]: {"path": "absent.onnx"} for step in steps.values() if "model" in step}
    inputs = dict.fromkeys(fragment["inputs"]) if isinstance(fragment.get("inputs"), list) else fragment.get("inputs")
    if inputs is None:
        read = [step.get(port, []) for step in steps.values() for port in ("in", "regions", "text")]
        names = {
            name for each in read for name in (each if isinstance(each, list) else [each]) if isinstance(name, str)
        }
        inputs = dict.fromkeys(name for name in names if name.split(".")[0] not in steps)
    return {"skerry": 1, "models": models} | fragment | {"inputs": inputs | {"given": None}, "outputs": ["given"]}


def failure(place, script, folder):
    done = subprocess.run(["bash", "-e", "-c", script], cwd=folder, capture_output=True, text=True, check=False)
    return [f"{place}: {done.stderr}"] if done.returncode != 0 else []


def wrong_pipelines(page, folder):
    """One that has only the demo's models is run as it stands."""
    for line, _, text in blocks(page, "yaml"):
        fragment = yaml.safe_load(text)
        models = fragment.get("models", {}).values()
        if "outputs" in fragment and all((folder / model["path"]).exists() for model in models):
            (folder / "p.yaml").write_text(text)
            yield from failure(f"{page}:{line}", "skerry run p.yaml clip.mp4 --frames 1", folder)
        elif fragment.keys() & {"steps", "models", "inputs"}:
            (folder / "p.yaml").write_text(yaml.safe_dump(completed(fragment)))
            yield from failure(f"{page}:{line}", "skerry explain p.yaml given=clip.mp4", folder)


def failed_first_steps(checkout):
    script = ""
    for _, language, text in blocks(FIRST, "yaml", "sh"):
        script += f"cat >{text.split()[1]} <<'END'\n{text}END\n" if language == "yaml" else text
    return failure(FIRST, script, checkout)


def failed_commands(page, folder):
    """Those that install are the work of tests/install, and those of ./dev take too long."""
    for line, _, text in blocks(page, "sh"):
        if text.startswith("skerry ") and page != FIRST:
            yield from failure(f"{page}:{line}", text, folder)
    usage = (ROOT / "dev").read_text()
    for task, name in re.findall(r"\./dev ([\w-]+)(?: ([a-z]+))?", page.read_text()):
        if not re.search(rf"^  {task}[ )]", usage, re.MULTILINE) or (
            task == "bench" and not (ROOT / task / name).exists()
        ):
            yield f"{page}: there is no ./dev {task} {name}"


def wrong_options():
    page = ROOT / "docs/command-line.md"
    commands = re.findall(r"^skerry (\w+)", blocks(page, "text")[0][2], re.MULTILINE)
    helps = [subprocess.check_output(["skerry", *words, "--help"], text=True) for words in [[], *zip(commands)]]
    real, described = (set(re.findall(r"--[a-z][a-z-]+", text)) for text in ("".join(helps), page.read_text()))
    return [f"{page}: {option} is only in {'--help' if option in real else 'the page'}" for option in real ^ described]


def check(programs):
    with tempfile.TemporaryDirectory() as name:
        checkout, folder = Path(name), Path(name, "out/first")
        os.environ["SKERRY_CACHE"] = str(checkout / "cache")
        (checkout / ".deps").symlink_to(ROOT / ".deps")
        (checkout / "build").mkdir()
        (checkout / "build/bin").symlink_to(programs)
        if faults := failed_first_steps(checkout):
            sys.exit(faults[0])
        # The other pages go on from there.
        os.environ["PATH"] = programs + os.pathsep + os.environ["PATH"]
        shutil.copy(ROOT / "docs/face_mesh.jpg", folder / "photo.jpg")
        shutil.copy(folder / "clip.mp4", folder / "other.mp4")
        for copy in "face_landmark.tflite", "net.onnx":
            shutil.copy(ROOT / ".deps/demo/face_landmark.tflite", folder / copy)
        faults = wrong_options()
        for page in PAGES:
            faults += [*broken_links(page), *wrong_pipelines(page, folder), *failed_commands(page, folder)]
    sys.exit("\n".join(faults) or None)


{"cpp": write_cpp, "check": check}[sys.argv[1]](sys.argv[2])
