"""`{time}` and `--segment`."""

import csv
import json
import re
import resource
import shutil
import subprocess
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from conftest import COMMAND, eventually, ffmpeg, lines_of, names, packets, run, running

FIFTHS = [f"000h00m0{second}.000s" for second in (0, 2, 4, 6, 8)]
BOXES = """
skerry: 1
inputs: [frame]
steps:
  seldom: {op: every, in: frame, n: 120}
  boxes: {op: tiles, in: seldom, size: 32}
outputs: [boxes]
"""


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def pixels(*paths):
    return np.frombuffer(b"".join(ffmpeg("-i", path, "-f", "rawvideo", "-") for path in paths), np.uint8).astype(int)


def test_every_frame_is_in_one_segment_of_each_kind(clip):
    saves = ["--save", "view=rec/{time}.mp4", "--save", "peak=rec/{time}.npy", "--save", "peak=rec/{time}.csv"]
    whole = ["--save", "view=whole.mp4", "--save", "peak=whole.npy"]
    messages = run(clip, "--segment", 2, "--results", "rec/{time}.jsonl", *saves, *whole)
    assert names("rec/*") == [f"rec/{time}.{kind}" for time in FIFTHS for kind in ("csv", "jsonl", "mp4", "npy")]
    peaks = np.load("whole.npy")
    for index, time in enumerate(FIFTHS):
        frames = list(range(50 * index, 50 * index + 50))
        assert [line["frame"] for line in lines_of(f"rec/{time}.jsonl")] == frames
        assert [int(row["frame"]) for row in rows_of(f"rec/{time}.csv")] == frames
        assert np.array_equal(np.load(f"rec/{time}.npy"), peaks[frames])
    # One frame's shift would make it more than twice that.
    assert np.abs(pixels(*names("rec/*.mp4")) - pixels("whole.mp4")).mean() < 2.5
    assert "wrote rec/{time}.mp4, rec/{time}.npy, " in messages


@pytest.mark.parametrize(("kind", "options"), [("mp4", []), ("ts", []), ("mp4", ["--rate", 0.7])])
def test_segments_share_out_the_sound(clip, kind, options):
    ffmpeg("-i", clip, "-c", "copy", f"in.{kind}")
    run(f"in.{kind}", *options, "--segment", 4, "--save", "view={time}.mkv", "--save", "view=whole.mkv")
    parts = [packets(path, "a") for path in names("0*.mkv")]
    assert len(parts) == 3 and all(float(part[0]["pts_time"]) < 0.03 for part in parts)
    assert [each["data_hash"] for part in parts for each in part] == [p["data_hash"] for p in packets("whole.mkv", "a")]


def test_an_mp4_segment_sounds_as_its_part_of_the_source(clip):
    run(clip, "--segment", 2, "--save", "view={time}.mp4")
    own, whole = (np.frombuffer(ffmpeg("-i", path, "-f", "f32le", "-"), "f4") for path in (FIFTHS[3] + ".mp4", clip))
    assert np.abs(own[: 2 * 48000] - whole[6 * 48000 : 8 * 48000]).max() < 0.02


def test_a_recording_counts_from_its_first_frame_and_across_a_seam(clip):
    ffmpeg("-i", clip, "-t", 3, "-output_ts_offset", 600, "-an", "part.ts")
    Path("joined.ts").write_bytes(2 * Path("part.ts").read_bytes())
    run("joined.ts", "--segment", 2, "--results", "all/{time}.csv")
    assert names("all/*") == [f"all/{time}.csv" for time in FIFTHS[:3]]
    assert all(len({row["frame"] for row in rows_of(path)}) == 50 for path in names("all/*"))
    run("part.ts", "--start", 1.01, "--frames", 2, "--save", "view=late/{time}.jpg")
    assert names("late/*") == ["late/000h00m01.040s.jpg", "late/000h00m01.080s.jpg"]


def test_a_video_is_named_after_its_first_picture_and_needs_one(clip):
    run(clip, "--segment", 2, "--save", "seldom={time}.mp4")
    assert names("0*") == ["000h00m00.000s.mp4", "000h00m04.800s.mp4", "000h00m09.600s.mp4"]


def test_rows_that_are_left_out_count_within_their_segment(clip):
    run(
        clip, "--segment", 2, "--skip-empty", "--omit", "peak", "--results", "{time}.jsonl", "--save", "rare={time}.npy"
    )
    for time in FIFTHS:
        lines = lines_of(f"{time}.jsonl")
        assert [line["rows"]["rare"] for line in lines] == list(range(len(lines)))
        assert np.load(f"{time}.npy").tolist() == [line["outputs"]["rare"] for line in lines]
    assert [line["frame"] for line in lines_of(*names("*.jsonl"))] == list(range(0, 250, 20))


@pytest.mark.parametrize(("kind", "read"), [("coco", json.loads), ("mot", str.splitlines)])
def test_segments_for_scoring_are_whole_files(clip, kind, read):
    Path("p.yaml").write_text(BOXES)
    run(clip, "--results-format", kind, "--results", "whole.txt")
    run(clip, "--results-format", kind, "--results", "{time}.txt", "--segment", 2)
    parts = [read(Path(f"{time}.txt").read_text()) for time in FIFTHS]
    assert [len(part) > 0 for part in parts] == [True, False, True, False, True]
    assert [each for part in parts for each in part] == read(Path("whole.txt").read_text())


def test_a_restart_replaces_nothing(clip):
    Path(f"{FIFTHS[0]}.jsonl").write_text("mine")
    Path(f"{FIFTHS[0]}.npy.partial").write_text("of a killed run")
    Path(f"{FIFTHS[0]}.2.npy").symlink_to("nowhere")
    run(clip, "--frames", 3, "--segment", 2, "--results", "{time}.jsonl", "--save", "peak={time}.npy")
    assert Path(f"{FIFTHS[0]}.jsonl").read_text() == "mine" and not Path("nowhere").exists()
    assert len(lines_of(f"{FIFTHS[0]}.2.jsonl")) == len(np.load(f"{FIFTHS[0]}.3.npy")) == 3


def test_jobs_that_want_the_same_names_replace_none(clip):
    options = ["--segment", "0.04", "--results", "rec/{time}.jsonl", "--save", "peak=rec/{time}.csv"]
    jobs = [subprocess.Popen([*COMMAND, clip, *options, "--save", "peak=rec/{time}.npy"]) for _ in range(4)]
    assert [job.wait(120) for job in jobs] == [0] * 4
    assert len(names("rec/*")) == 4 * 3 * 250 and not names("rec/*.partial")


def test_several_recordings_share_results_by_the_wall_clock(clip):
    shutil.copy(clip, "other.mp4")
    run(clip, "other.mp4", "--segment", 5, "--results", "{time}.jsonl", "--save", "peak={source}/{time}.npy")
    assert all(re.fullmatch(r"\d{8}T\d{6}\.\d{3}Z\.jsonl", name) for name in names("*.jsonl"))
    assert len(lines_of(*names("*.jsonl"))) == 500
    assert [len(np.load(path)) for path in names("*/*.npy")] == [125] * 4


def test_a_file_that_fails_costs_only_its_segment(clip):
    Path(FIFTHS[1]).write_text("in the folder's place")
    saves = ["--save", "view={time}/v.mp4", "--results", "{time}/r.jsonl"]
    messages = run(clip, "--segment", 2, *saves, status=1)
    assert f"{FIFTHS[1]}/v.mp4" in messages and f"{FIFTHS[1]}/r.jsonl" in messages and "2 errors" in messages
    assert [len(packets(path)) for path in names("*/v.mp4")] == [50] * 4
    assert [len(lines_of(path)) for path in names("*/r.jsonl")] == [50] * 4


def test_a_full_disk_costs_only_its_segment(clip):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    saves = ["--save", "view={time}.mkv", "--results", "{time}.jsonl"]
    run(clip, "--frames", 101, "--segment", 4, *saves, status=1, preexec_fn=limit)
    assert [name for name in names("0*") if "partial" not in name] == [f"{FIFTHS[2]}.jsonl", f"{FIFTHS[2]}.mkv"]
    assert lines_of(f"{FIFTHS[0]}.jsonl.partial")[0]["frame"] == 0


def test_a_lost_camera_leaves_no_segment_unfinished(camera):
    with running(camera.url, "--segment", 0.5, "--results", "{time}.jsonl", "--save", "view={time}.mp4"):
        eventually(lambda: len(names("*.mp4")) >= 2)
        camera.on = False
        eventually(lambda: "lost" in Path("log.txt").read_text() and not names("2*.partial"))
        before = len(names("*.mp4"))
        camera.on = True
        eventually(lambda: len(names("*.mp4")) > before)
    stats = json.loads(Path("stats.json").read_text())
    assert len(lines_of(*names("*.jsonl"))) == stats["frames"]
    assert sum(len(packets(path)) for path in names("*.mp4")) == stats["frames"]
    for path in names("*.jsonl"):
        named, first = datetime.fromisoformat(Path(path).stem), datetime.fromisoformat(lines_of(path)[0]["utc"])
        assert named == first


@pytest.mark.parametrize(
    ("arguments", "cure"),
    [
        (["--segment", 2, "--save", "view=out.mp4"], "put {time} in the name"),
        (["--segment", 2, "--save", "view={time}.jpg"], "put {time} in the name of a video"),
        (["--segment", 0, "--save", "view={time}.mp4"], "give its length"),
        (["--segment", "soon", "--save", "view={time}.mp4"], "is no time"),
        (["--max-disk", "1G", "--save", "view=out.mp4"], "put {time} in the name"),
        (["--max-disk", "1X", "--save", "view={time}.mp4"], "as in 500M or 20G"),
        (["--results", "{source}-{time}.jsonl"], "take {source} out"),
        (["--results", "{time}.jsonl", "--resume"], "take {time} out"),
        (["--segment", 2, "--save", "view={time}.csv"], "a table cannot hold"),
    ],
)
def test_options_that_cannot_work_are_refused(clip, arguments, cure):
    assert cure in run(clip, *arguments, status=2)
    assert names("*") == ["p.yaml"]


def test_python_has_both_options(clip):
    import skerry as sk

    pipeline = sk.load("p.yaml", backends=["opencv"])
    assert len(list(pipeline.stream(clip, save={"peak": "{time}.npy"}, segment=2, max_disk=1500))) == 250
    assert names("*.npy") == [f"{time}.npy" for time in FIFTHS[3:]]
