"""The ops that read tracks, as Python and Parquet see them."""

import numpy as np
import pyarrow.parquet as pq
import pytest

import skerry as sk
from skerry import _parquet


def walk(make, **options):
    """A box moves right by a pixel on each of six frames."""
    frame = sk.input("frame")
    find = sk.op(lambda picture: [[picture[0, 0, 0], 10, picture[0, 0, 0] + 20, 50]], returns=sk.Type.regions())
    pipeline = sk.compile(frame, make(frame, sk.track(find(frame))).named("out"))
    frames = [np.full((60, 80, 3), 10 + number, np.uint8) for number in range(6)]
    return [result["out"] for result in pipeline.stream(frames, **options)]


def life(frame, tracks):
    return sk.events(tracks, zones={"all": [0, 0, 80, 60]}, picture=frame)


def test_events_are_dictionaries_with_text_and_a_picture():
    [new], *between, [end] = walk(life)
    assert between == [[]] * 4
    assert (new["event"], new["end"], new["zones"], new["picture"]) == ("new", None, None, None)
    assert (end["event"], end["region"].ids.tolist(), end["picture"].shape) == ("end", [1], (40, 20, 3))
    assert end["zones"]["all"] > 0


def test_parquet_has_an_event_as_plain_text(tmp_path):
    walk(life, results=tmp_path / "lines.jsonl")
    tracks, frame = sk.input("tracks", sk.Type.regions()), sk.input("frame", sk.Type.image("bgr"))
    _parquet.convert(tmp_path / "lines.jsonl", tmp_path / "table.parquet", {"out": life(frame, tracks)._core.type})
    rows = pq.read_table(tmp_path / "table.parquet").to_pylist()
    assert [entry["event"] for row in rows for entry in row["outputs"]["out"]] == ["new", "end"]


def test_an_answer_stays_on_its_track():
    def first_centre(_, tracks):
        due = sk.first_seen(tracks, again=10)
        return sk.hold(due["center"], regions=due, tracks=tracks)

    assert walk(first_centre)[-1][0] == pytest.approx([20, 30])
