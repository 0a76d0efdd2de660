"""Tests the code in the README and the manual.

usage: manual.py cpp FILE     writes their C++ snippets into one source
       manual.py check BIN    checks their links, pipelines and options, and runs their commands with the program in BIN
"""

import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import yaml

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "examples/README.md", *sorted(ROOT.glob("docs/*.md"))]
START = ROOT / "docs/getting-started.md"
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


def script_of(page):
    """A tutorial's commands, and the files that it names in a first line's comment. It installs and serves nothing."""
    script = ""
    for _, language, text in blocks(page, "yaml", "sh"):
        if language == "yaml" and text.startswith("# "):
            script += f"cat >{text.split()[1]} <<'END'\n{text}END\n"
        elif language == "sh" and not text.startswith(("python3 -m venv", "curl ", "skerry serve ")):
            script += text
    return script


def failed_serving(command, folder):
    """Runs the command on a free port, until it has reported a crossing and given its page and a picture."""
    words = [*shlex.split(command), "--port", "0"]
    with subprocess.Popen(words, cwd=folder, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = server.stderr.readline()
            if "serving on" not in said:
                return [f"{START}: {said}"]

            def get(route):
                without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                return without_proxy.open(said.split()[-1] + route, timeout=30).read()

            deadline = time.monotonic() + 60
            while not json.loads(get("v1/status"))["events"]:
                if time.monotonic() > deadline:
                    return [f"{START}: the server reports no crossing"]
                time.sleep(0.1)
            if b"Draw a line" not in get("") or not get("v1/sources/video.mp4/snapshot.jpg").startswith(b"\xff\xd8"):
                return [f"{START}: the server gives no page, or no picture"]
            return []
        finally:
            server.terminate()


def failed_start(folder):
    """The detector is a download and the video is the reader's own, so both have stand-ins."""
    folder.mkdir()
    stand_ins = shlex.join([sys.executable, str(ROOT / "tests/docs/stand_ins.py")])
    if faults := failure(START, f"{stand_ins}\n{script_of(START)}", folder):
        return faults
    shown = list(csv.DictReader(blocks(START, "text")[0][2].splitlines()))
    expected = [row | {"count": "1", "frames": "28"} for row in shown]
    totals = list(csv.DictReader((folder / "totals.csv").read_text().splitlines()))
    if totals != expected or not (folder / "counted.mp4").exists():
        return [f"{START}: the totals are {totals}, or no video was saved"]
    [command] = [text for _, _, text in blocks(START, "sh") if text.startswith("skerry serve ")]
    return failed_serving(command, folder)


def failed_commands(page, folder):
    """Those that install are the work of tests/install, and those of ./dev take too long."""
    for line, _, text in blocks(page, "sh"):
        if text.startswith("skerry ") and page not in (START, FIRST):
            yield from failure(f"{page}:{line}", text, folder)
    usage = (ROOT / "dev").read_text()
    for task, name in re.findall(r"\./dev ([\w-]+)(?: ([a-z]+))?", page.read_text()):
        if not re.search(rf"^  (\S+ \| )*{task}[ )]", usage, re.MULTILINE) or (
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
        home, folder = Path(name), Path(name, "first")
        cache = home / ".cache/skerry"
        os.environ.update(HOME=name, SKERRY_CACHE=str(cache), PATH=programs + os.pathsep + os.environ["PATH"])
        cache.mkdir(parents=True)
        (cache / "demo").symlink_to(ROOT / ".deps/demo")
        if faults := failure(FIRST, script_of(FIRST), home):
            sys.exit(faults[0])
        # The other pages go on from there.
        shutil.copy(ROOT / "docs/face_mesh.jpg", folder / "photo.jpg")
        shutil.copy(folder / "clip.mp4", folder / "other.mp4")
        for copy in "face_landmark.tflite", "net.onnx":
            shutil.copy(ROOT / ".deps/demo/face_landmark.tflite", folder / copy)
        faults = [*wrong_options(), *failed_start(home / "start")]
        for page in PAGES:
            faults += [*broken_links(page), *wrong_pipelines(page, folder), *failed_commands(page, folder)]
    sys.exit("\n".join(faults) or None)


{"cpp": write_cpp, "check": check}[sys.argv[1]](sys.argv[2])
