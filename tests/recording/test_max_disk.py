"""`--max-disk` removes the oldest segments, and nothing else."""

import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import COMMAND, eventually, names, run

# Each segment has a header of 320 bytes, and 25 rows of 8.
SIZE = 520


def record(clip, *options, pattern="rec/{time}.npy"):
    bound = [] if "--max-disk" in options else ["--max-disk", "1G"]
    return run(clip, "--segment", 1, "--save", f"peak={pattern}", *options, *bound)


def at(second):
    return Path(f"rec/000h00m0{second}.000s.npy")


def test_the_newest_stay_also_across_runs(clip):
    record(clip, "--end", 4)
    assert [Path(name).stat().st_size for name in names("rec/*")] == [SIZE] * 4
    shutil.move("rec", "moved")
    record(clip, "--start", 4, "--end", 6, "--max-disk", 3 * SIZE, pattern="./moved/{time}.npy")
    assert names("moved/*") == [f"moved/{at(second).name}" for second in (3, 4, 5)]


def test_all_outputs_share_the_bound(clip):
    record(clip, "--results", "lines/{time}.jsonl", "--max-disk", "10k")
    sizes = [Path(name).stat().st_size for name in names("*/*")]
    assert 10_000 - max(sizes) < sum(sizes) <= 10_000
    assert at(9).exists() and not at(0).exists()


def test_only_its_own_files_go(clip):
    record(clip, "--end", 6)
    record(clip, "--end", 1, pattern="rec/other-{time}.npy")
    shutil.copy2(at(0), "rec/000h00m00.500s.npy")
    at(1).rename("kept.npy")
    at(1).symlink_to("../kept.npy")
    times = at(2).stat()
    at(2).write_bytes(bytes(SIZE))
    os.utime(at(2), ns=(times.st_atime_ns, times.st_mtime_ns))
    at(3).write_text("mine")
    before = names("rec/*")
    messages = record(clip, "--start", 9, "--max-disk", 1)
    assert set(names("rec/*")) == set(before) - {str(at(second)) for second in (0, 4, 5)} | {str(at(9))}
    assert at(1).exists() and "alone is larger than --max-disk" in messages


def test_an_input_stays(clip):
    options = ["--segment", 1, "--save", "view=rec/{time}.mp4"]
    run(clip, "--end", 3, *options, "--max-disk", "1G")
    first = names("rec/*")[0]
    run(first, *options, "--max-disk", 1)
    assert names("rec/*") == ["rec/000h00m00.000s.2.mp4", first]


def test_files_that_were_taken_away_count_no_more(clip):
    record(clip, "--end", 4)
    at(2).unlink()
    at(3).unlink()
    record(clip, "--start", 9, "--max-disk", 3 * SIZE)
    assert names("rec/*") == [str(at(second)) for second in (0, 1, 9)]


def test_a_damaged_ledger_leads_nowhere_else(clip):
    record(clip, "--end", 2)
    [ledger] = Path("rec").glob(".skerry-*")
    first, second = (line for line in ledger.read_text().splitlines() if "partial" not in line)
    at(0).rename(at(0).name)
    ledger.write_text(first.replace('"0', '"../0') + "\n\0\0\n" + second + "\n12 3")
    record(clip, "--start", 8, "--end", 9)
    record(clip, "--start", 9, "--max-disk", SIZE)
    assert names("rec/*") == [str(at(9))] and Path(at(0).name).exists()


def test_the_ledger_stays_small(clip):
    for _ in range(3):
        run(clip, "--segment", 0.04, "--save", "peak=rec/{time}.npy", "--max-disk", 3300)
    [ledger] = Path("rec").glob(".skerry-*")
    assert len(names("rec/*")) == 10 and ledger.stat().st_size < 17_000


def test_without_a_bound_nothing_is_listed_or_later_removed(clip):
    run(clip, "--end", 2, "--segment", 1, "--save", "peak=rec/{time}.npy", "--clip", "peak=rec/{time}.mp4")
    before = names("rec/*")
    assert len(before) == len(os.listdir("rec")) == 3
    record(clip, "--start", 8, "--max-disk", 1)
    assert names("rec/*") == [*before, str(at(9))]


def test_the_folders_of_removed_segments_go_too(clip):
    Path("rec/clip/000h00m01.000s").mkdir(parents=True)
    Path("rec/clip/000h00m01.000s/notes.txt").write_text("mine")
    record(clip, "--max-disk", SIZE, pattern="rec/{source}/{time}/arrays/a.npy")
    assert names("rec/clip/*/*") == ["rec/clip/000h00m01.000s/notes.txt", "rec/clip/000h00m09.000s/arrays"]
    assert len(names("rec/clip/*")) == 2
    shutil.copy(clip, "other.mp4")
    shutil.rmtree("rec/clip/000h00m01.000s")
    record("other.mp4", "--max-disk", SIZE, pattern="rec/{source}/{time}/arrays/a.npy")
    assert os.listdir("rec/clip") == []


KINDS = ["--save", "view=rec/{time}.mp4", "--results", "rec/{time}.jsonl", "--clip", "peak=rec/{time}.mkv"]


def record_all_kinds(clip):
    run(clip, "--frames", 2, *KINDS, "--max-disk", 1)


def has_listed_all_kinds():
    return sum(ledger.stat().st_size > 0 for ledger in Path().glob("rec/.skerry-*")) == 3


def test_what_a_killed_run_left_goes_but_not_while_it_runs(clip, camera):
    if subprocess.check_output(["stat", "-c", "%W", "."]).strip() == b"0":
        pytest.skip("this file system does not say when a file was created")
    with subprocess.Popen([*COMMAND, camera.url, *KINDS, "--max-disk", "1G"]) as process:
        try:
            eventually(has_listed_all_kinds)
            record_all_kinds(clip)
        finally:
            process.kill()
    left = names("rec/*.partial")
    assert len(left) == 3
    os.unlink(left[0])
    Path(left[0]).write_text("mine, and likely with the same inode")
    record_all_kinds(clip)
    assert names("rec/*.partial") == [left[0]]


def test_what_is_left_of_a_failed_clip_counts_at_once(clip):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (clip.stat().st_size // 20,) * 2)

    messages = run(clip, "--clip", "peak=rec/{time}.mkv", "--max-disk", 1, status=1, preexec_fn=limit)
    assert ".mkv.partial alone is larger than --max-disk" in messages


def test_a_clock_that_was_set_back_does_not_make_new_files_the_oldest(clip):
    other = ["--save", "peak=old/{time}.npy"]
    record(clip, "--end", 2, *other)
    [ledger] = Path("old").glob(".skerry-*")
    for path in map(Path, names("old/*")):
        written = path.stat().st_mtime_ns
        os.utime(path, ns=(0, written + 10**15))
        ledger.write_text(ledger.read_text().replace(f"{SIZE} {written}", f"{SIZE} {written + 10**15}"))
    record(clip, "--start", 8, *other, "--max-disk", 4 * SIZE)
    assert names("*/*") == [f"{folder}/{at(second).name}" for folder in ("old", "rec") for second in (8, 9)]


def test_jobs_that_run_together_share_a_ledger(clip):
    # It is compacted several times meanwhile.
    options = ["--segment", "0.04", "--save", "peak=rec/{source}/{time}.npy", "--max-disk"]
    sources = [shutil.copy(clip, f"{name}.mp4") for name in "abc"]
    jobs = [subprocess.Popen([*COMMAND, source, *options, "1G"]) for source in sources]
    assert [job.wait(120) for job in jobs] == [0] * 3 and len(names("rec/*/*")) == 750
    run(clip, "--frames", 1, *options, 1)
    assert names("rec/*/*") == ["rec/clip/000h00m00.000s.npy"]
