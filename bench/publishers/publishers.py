"""Compares Skerry's answers with those of the models' publishers, on the same weights and pictures.

To add a family of models, write families/NAME.py:

    ENVIRONMENT = "torch"              # families that name the same environment share it
    PACKAGES = ["timm==1.0.30"]        # what pip installs there; both are literals, read without importing the module

    def resnet(bench: Bench) -> list[Difference]:
        pictures = bench.photos()      # or bench.picture(NAME), bench.frames(VIDEO, NUMBERS), bench.data(PATH)
        ours = bench.run(PIPELINE, pictures)
        theirs = ...                   # the publisher's code, on the same files
        return compare.classes([outputs["best"] for outputs in ours], theirs, score=0.01)

    ROWS = [Row("timm/resnet18.a1_in1k", "trained", "timm", resnet)]

harness.py has Bench and Row, and compare.py the comparisons. Choose a bound before you see the difference. The output
is one Markdown table, and the status is 1 if a row is past a bound or fails to run.
"""

import argparse
import ast
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
COLUMNS = ["Model", "Weights", "Whose code", "Pictures", "Compared", "Worst difference (bound)", "Agrees"]
HARNESS_PACKAGES = ["numpy", "pillow"]
# The publishers' packages would otherwise report their use, or install more packages.
QUIET = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "NNCF_CI": "1",
    "OPENVINO_TELEMETRY_OPTOUT": "1",
    "YOLO_AUTOINSTALL": "false",
    "YOLO_OFFLINE": "true",
    "YOLO_VERBOSE": "false",
}


@dataclass(frozen=True)
class Family:
    name: str
    environment: str
    packages: list[str]


def read_family(path: Path) -> Family:
    assignments = [node for node in ast.parse(path.read_text()).body if isinstance(node, ast.Assign)]
    values = {ast.unparse(node.targets[0]): node.value for node in assignments}
    if not {"ENVIRONMENT", "PACKAGES"} <= values.keys():
        sys.exit(f"{path} must set ENVIRONMENT and PACKAGES; see the opening of {__file__}")
    return Family(path.stem, ast.literal_eval(values["ENVIRONMENT"]), ast.literal_eval(values["PACKAGES"]))


def python_for(family: Family, ready: Path | None) -> Path:
    """The interpreter of the family's environment. Nothing is installed among the ready ones."""
    if ready is not None:
        return ready / family.environment / "bin/python"
    folder = ROOT / ".deps" / f"publishers-{family.environment}"
    packages = [*HARNESS_PACKAGES, *family.packages]
    stamp = folder / f"{family.name}.txt"
    if not stamp.exists() or stamp.read_text().splitlines() != packages:
        print(f"Installing {' '.join(packages)} into {folder}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *packages], check=True, stdout=sys.stderr)
        stamp.write_text("\n".join(packages))
    return folder / "bin/python"


def run_family(family: Family, options: argparse.Namespace) -> list[dict[str, Any]]:
    """Its rows, as harness.py reports them. A family that cannot run to its end adds a row that fails."""
    folder = options.folder / family.name
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("r") as report:
        job = {"family": family.name, "only": options.only, "report": report.name}
        job |= {"data": options.data and str(options.data), "skerry": str(options.skerry)}
        variables = {**os.environ, **QUIET, "PYTHONPATH": str(HERE), "YOLO_CONFIG_DIR": str(folder)}
        failures = []
        try:
            python = python_for(family, options.environments)
            command = [str(python), "-c", "import harness; harness.main()", json.dumps(job)]
            subprocess.run(command, cwd=folder, env=variables, stdout=sys.stderr, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"{family.name}: {error}", file=sys.stderr)
            cells = [family.name, "", "", "", "", f"it cannot run in the environment '{family.environment}'"]
            failures.append({"cells": cells, "verdict": "**no**", "counts": False})
        return [*map(json.loads, report), *failures]


def absolute(text: str) -> Path:
    return Path(text).absolute()


def main() -> int:
    paths = sorted(HERE.glob("families/[!_]*.py"))
    names = [path.stem for path in paths]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=f"of {', '.join(names)}; by default all")
    parser.add_argument("--only", default="", metavar="TEXT", help="only the models with this in their names")
    parser.add_argument("--data", type=absolute, help="a folder with data/; without it, rows that need it are not run")
    parser.add_argument("--environments", type=absolute, help="a folder of ready virtual environments, by their names")
    parser.add_argument("--folder", type=absolute, default=ROOT / ".deps/publishers", help="keeps exported models")
    parser.add_argument("--skerry", type=absolute, default=ROOT / "build/bin/skerry", help="the program")
    options = parser.parse_args()
    for name in set(options.families) - set(names):
        parser.error(f"there is no family '{name}'; there are {', '.join(names)}")
    if options.data and not (options.data / "data").is_dir():
        parser.error(f"{options.data} has no folder data/")

    rows = []
    for path in paths:
        if path.stem in (options.families or names):
            print(f"Comparing {path.stem}", file=sys.stderr)
            rows += run_family(read_family(path), options)
    if not rows:
        parser.error(f"no model has '{options.only}' in its name")

    print("| " + " | ".join(COLUMNS) + " |\n|" + "---|" * len(COLUMNS))
    # The strongest evidence comes first.
    for row in sorted(rows, key=lambda row: (not row["counts"], row["cells"][1] != "trained")):
        print("| " + " | ".join([*row["cells"], row["verdict"]]) + " |")
    agreeing, failing, left_out = (sum(row["verdict"] == word for row in rows) for word in ("yes", "**no**", "not run"))
    print(f"\nOf {len(rows)} rows, {agreeing} agree, {failing} do not, and {left_out} were not run.", end=" ")
    # A model that has several rows counts once, and only if all of them agree.
    eligible = [(row["cells"][0].split(", ")[0], row["verdict"]) for row in rows if row["counts"]]
    models = {name for name, _ in eligible} - {name for name, verdict in eligible if verdict != "yes"}
    print(f"Trained models that give the decoded results of their publisher's own code: {len(models)}.")
    return 1 if failing else 0


if __name__ == "__main__":
    sys.exit(main())
