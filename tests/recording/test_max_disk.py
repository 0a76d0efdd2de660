"""`--max-disk` removes the oldest segments, and nothing else."""

import os
import shutil
from pathlib import Path

from conftest import names, run

# Each segment has a header of 320 bytes, and 25 rows of 8.
SIZE = 520


def record(clip, *options, pattern="rec/{time}.npy"):
    return run(clip, "--segment", 1, "--save", f"peak={pattern}", *options)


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
    run(clip, "--end", 3, *options)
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
    first, second = ledger.read_text().splitlines()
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
