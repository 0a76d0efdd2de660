"""Tests the code in the README and the manual.

usage: manual.py cpp FILE     writes their C++ snippets into one source
       manual.py check BIN    checks their links and pipelines, and follows the first page, with the program in BIN
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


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
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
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
    for line, _, text in blocks(page, "yaml"):
        fragment = yaml.safe_load(text)
        if fragment.keys() & {"steps", "models", "inputs"}:
            (folder / "p.yaml").write_text(yaml.safe_dump(completed(fragment)))
            yield from failure(f"{page}:{line}", "skerry explain p.yaml given=.deps/demo/carphone_pristine.mp4", folder)


def failed_steps(page, folder):
    for line, language, text in blocks(page, "yaml", "sh"):
        if language == "yaml":
            (folder / text.split()[1]).write_text(text)
        else:
            yield from failure(f"{page}:{line}", text, folder)


def check(programs):
    os.environ["PATH"] = programs + os.pathsep + os.environ["PATH"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["SKERRY_CACHE"] = str(folder / "cache")
        (folder / ".deps").symlink_to(ROOT / ".deps")
        faults = [fault for page in PAGES for fault in (*broken_links(page), *wrong_pipelines(page, folder))]
        faults += failed_steps(ROOT / "docs/first-pipeline.md", folder)
    sys.exit("\n".join(faults) or None)


{"cpp": write_cpp, "check": check}[sys.argv[1]](sys.argv[2])
