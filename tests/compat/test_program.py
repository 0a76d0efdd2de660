"""The commands, options, exit statuses and JSON keys of the program, and the files that `--resume` goes on from."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from conftest import assert_holds, lines_of

PLUGIN = ["--plugin", os.environ["PLUGIN"]]
REGIONS = ["regions.yaml", "--sources", "sources.yaml", "--backends", "opencv", *PLUGIN]


def skerry(*arguments, status=0):
    done = subprocess.run([os.environ["SKERRY"], *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stdout


def test_run_with_a_sources_file(tmp_path):
    results, stats, trace = (tmp_path / name for name in ("out.jsonl", "stats.json", "trace.json"))
    save = ["--save", f"picture={tmp_path}/{{source}}_{{frame}}.jpg", "--quality", 80]
    skerry("run", *REGIONS, "--threads", 2, "--results", results, "--stats", stats, "--trace", trace, *save)
    assert_holds(sorted(lines_of(results), key=lambda line: line["source"]), lines_of("regions.jsonl"))
    assert len(list(tmp_path.glob("door_?.jpg"))) == 6 and (tmp_path / "yard_0.jpg").exists()
    assert json.loads(trace.read_text())

    figures = json.loads(stats.read_text())
    wanted = {"frames": 7, "dropped": 0, "errors": 0, "threads": 2, "compiles": 2, "stopped": False}
    assert_holds(figures, wanted)
    assert {each["source"]: each["frames"] for each in figures["sources"]} == {"door": 6, "yard": 1}
    assert figures.keys() >= {"seconds", "fps", "startup_seconds", "compile_seconds"}
    for each in figures, *figures["sources"]:
        assert each["latency_ms"].keys() >= {"p50", "p90", "p99", "max"} and each["dropped"] == each["errors"] == 0
    for each in figures["reading"], figures["writing"], *figures["islands"]:
        assert each.keys() >= {"runs", "seconds", "busy"}


def test_the_other_options_of_run(tmp_path):
    options = ["--frames", 2, "--omit", "found", "--precision", "f32", "--target", "cpu", "--no-upright"]
    options += ["--timeout", 5, "--reconnect", "never", "--dump", tmp_path, "--set", "outputs=[found, count]"]
    printed = skerry("run", "regions.yaml", *PLUGIN, *options, "--results", "-", "--", "frame=inputs/clip.y4m")
    assert [json.loads(line)["outputs"] for line in printed.splitlines()] == [{"count": [20]}, {"count": [40]}]
    assert np.load(tmp_path / "pets.frame1.input0.image.npy").shape == (1, 3, 24, 32)
    assert (tmp_path / "ranges.txt").exists()


def test_the_other_commands(tmp_path):
    assert json.loads(skerry("explain", *REGIONS, "--format", "json", "--passes"))
    timings = json.loads(skerry("bench", "stored/colours.yaml", "inputs/clip.y4m", "--runs", 2, "--format", "json"))
    assert timings.keys() >= {"median_ms", "min_ms", "p90_ms", "threads", "compile_seconds"} and timings["runs"] == 2
    bundle = tmp_path / "kept.bundle"
    skerry("build", "regions.yaml", "inputs/clip.y4m", *PLUGIN, "--set", "outputs=[count, window_mean]", "-o", bundle)
    last = json.loads(skerry("run", bundle, "inputs/clip.y4m", *PLUGIN, "--results", "-").splitlines()[-1])
    assert_holds(lines_of("regions.jsonl")[5]["outputs"], last["outputs"])
    assert "finder.onnx" in skerry("inspect", "inputs/finder.onnx") and "cpu" in skerry("devices")
    assert "A running total" in skerry("ops", "count", *PLUGIN) and "resize" in skerry("ops") and skerry("--version")


def test_exit_statuses(tmp_path):
    photos = shutil.copytree("inputs/photos", tmp_path / "photos")
    (photos / "1.png").write_bytes((photos / "1.png").read_bytes()[:40])
    lines = skerry("run", "stored/colours.yaml", photos, "--results", "-", status=1).splitlines()
    assert ["error" in json.loads(line) for line in lines] == [False, True, False, False, False, False]
    skerry("run", "stored/colours.yaml", "inputs/missing.mp4", "--results", "-", status=1)
    skerry("run", "stored/colours.yaml", photos, "--set", "steps.mean.op=mean_of", "--results", "-", status=2)
    skerry("run", "stored/colours.yaml", "inputs/clip.y4m", "--results", "inputs/clip.y4m", status=2)


@pytest.mark.parametrize("earlier", ["interrupted", "finished"])
def test_resume_goes_on_with_the_files_of_an_earlier_run(earlier, tmp_path):
    def run(folder):
        files = ["--results", folder / "out.jsonl", "--save", f"mean={folder}/mean.npy"]
        skerry("run", "stored/colours.yaml", photos, *files, "--resume")
        assert sorted(path.name for path in folder.iterdir()) == ["mean.npy", "out.jsonl"]
        return lines_of(folder / "out.jsonl"), np.load(folder / "mean.npy").tolist()

    photos = shutil.copytree("inputs/photos", tmp_path / "photos")
    (tmp_path / "afresh").mkdir()
    wanted = run(tmp_path / "afresh")
    # The earlier run has done this one, so it is not read again.
    (photos / "0.png").write_text("no picture")
    assert_holds(run(shutil.copytree(f"stored/{earlier}", tmp_path / "earlier")), list(wanted))
