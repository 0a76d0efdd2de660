"""Tables, totals and scoring files, as the tools that they are for read them."""

import csv
import functools
import json
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from conftest import CLIP, DEMO, PROGRAM, ROOT
from PIL import Image
from pycocotools import mask as masks
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import skerry as sk
from skerry import _parquet
from skerry._pipeline import type_of

INPUTS = ROOT / "tests/compat/inputs"
LABELS = ["=1+1", 'a, "b"\nc', "Füße 猫", "-1"]


def frames(count: int) -> list[np.ndarray]:
    return [np.full((48, 64, 3), level, np.uint8) for level in range(count)]


@sk.op(returns=sk.Type.regions())
def labelled(frame: np.ndarray) -> sk.Regions:
    level = int(frame[0, 0, 0])
    if level == 0:
        return sk.Regions()
    return sk.Regions([[-1.5, 2, 30, 40]], scores=[0.9], classes=[level], labels=[LABELS[level - 1]], ids=[level])


def test_the_table_has_the_rows_of_the_file_with_their_true_text(x: sk.Value, tmp_path: Path) -> None:
    path = tmp_path / "out.csv"
    table = sk.table(sk.compile(x, {"things": labelled(x)}).stream(frames(5), results=path))
    assert list(table)[:4] == ["source", "frame", "time", "output"]
    assert (table["frame"], table["label"], table["score"]) == ([1, 2, 3, 4], LABELS, [0.9] * 4)
    assert (table["x1"], table["age"], table["predicted"]) == ([-1.5] * 4, [None] * 4, [False] * 4)

    escaped = ["'=1+1", LABELS[1], LABELS[2], "'-1"]
    with path.open(newline="", encoding="utf-8") as file:
        assert [row["label"] for row in csv.DictReader(file)] == escaped
    ours = pd.DataFrame(table | {"label": escaped}).dropna(axis=1, how="all")
    pd.testing.assert_frame_equal(pd.read_csv(path).dropna(axis=1, how="all"), ours)


def test_a_table_takes_one_result_failures_and_nothing(x: sk.Value) -> None:
    @sk.op(returns=sk.Type.object())
    def word(frame: np.ndarray) -> str:
        return ["zero", "one"][frame[0, 0, 0]]

    pipeline = sk.compile(x, {"word": word(x)})
    assert sk.table(pipeline(frames(1)[0]))["value"] == ["zero"]
    table = sk.table(pipeline.stream(frames(3)[::-1], keep_going=True))
    assert table["value"] == [None, "one", "zero"] and "out of range" in table["error"][0]
    assert sk.table([])["label"] == []
    with pytest.raises(TypeError, match="given a dict"):
        sk.table([{}])


def test_the_classes_of_a_region_have_its_id_and_box(x: sk.Value, tmp_path: Path) -> None:
    things = labelled(x)
    model = sk.load_model(INPUTS / "means.onnx", input={"color": "bgr"})
    pipeline = sk.compile(x, {"things": things, "colours": sk.classify(model, x, regions=things, top=2)})
    pictures = [np.full((48, 64, 3), (1, 5, blue), np.uint8) for blue in (2, 9)]
    table = pd.DataFrame(sk.table(pipeline.stream(pictures, summary=tmp_path / "s.csv")))
    colours = table[table.output == "colours"]
    assert colours[["frame", "rank", "id", "x2"]].to_numpy().tolist() == [[f, r, 1, 30] for f in (0, 1) for r in (0, 1)]
    totals = pd.read_csv(tmp_path / "s.csv").set_index("output")
    assert totals.loc["colours", ["class", "unit", "count"]].tolist() == [colours["class"].iloc[2], "track", 1]


@sk.op(returns=sk.Type.regions())
def two_boxes(_: np.ndarray) -> sk.Regions:
    return sk.Regions([[2, 2, 20, 40], [30, 2, 60, 40]], scores=[0.9, 0.8], classes=[0, 0])


def finder(labels: list[str] | None = None) -> sk.Model:
    return sk.load_model(INPUTS / "finder.onnx", input={"color": "rgb"}, labels=labels or [])


def steps_on_tracks(x: sk.Value) -> dict[str, sk.Value]:
    means = sk.load_model(INPUTS / "means.onnx", input={"color": "bgr"})
    tracks = sk.track(two_boxes(x))
    due = sk.first_seen(tracks)
    square = [[0, 0], [64, 0], [64, 48], [0, 48]]
    moving = sk.speed(tracks, pixels=square, ground=square, seconds=0.1)
    colours = functools.partial(sk.classify, means, top=1, softmax=True)
    within = sk.detect(finder(), x, regions=tracks, decoder="boxes", limit=1)
    return {
        "tracks": tracks,
        "moving": moving,
        "held": sk.hold(colours(x, regions=due), regions=due, tracks=tracks),
        "held_region": sk.hold(sk.detect(finder(), x, regions=due, decoder="boxes"), regions=due, tracks=tracks),
        "km_h": 3.6 * moving["speed"],
        "of_crops": colours(sk.resize(sk.crop_each(x, regions=tracks), size=(8, 8))),
        "of_aligned": colours(x, regions=sk.align(tracks, scale=1.2)),
        "gated": sk.when(colours(x, regions=tracks), if_=tracks),
        "found_within": within["width"],
        "of_found_within": colours(x, regions=within),
        "reordered": sk.take(colours(x, regions=tracks), at=[1, 0]),
        "earlier": sk.previous(colours(x, regions=tracks)),
        "of_sorted": sk.sort_regions(tracks, by="area")["width"] / sk.pick(tracks)["width"],
    }


def test_what_is_said_of_each_track_counts_once_for_it_and_nothing_else_does(x: sk.Value, tmp_path: Path) -> None:
    steps = steps_on_tracks(x)
    table = pd.DataFrame(sk.table(sk.compile(x, steps).stream(frames(10), summary=tmp_path / "s.csv")))
    totals = pd.read_csv(tmp_path / "s.csv")
    last = table[table.frame == 9].groupby("output")
    for name in ("held", "held_region", "km_h", "of_crops", "of_aligned", "gated"):
        own = totals[totals.output == name]
        assert (set(own.unit), own["count"].sum(), last.get_group(name).id.tolist()) == ({"track"}, 2, [1, 2]), name
        if name != "held_region":
            assert last.get_group(name).x1.tolist() == last.get_group("tracks").x1.tolist(), name
    # These have as many entries as there are tracks, which proves nothing.
    for name in ("found_within", "of_found_within", "reordered", "earlier", "of_sorted"):
        assert set(totals[totals.output == name].unit) == {"entry"}, name
        assert last.get_group(name).id.isna().tolist() == [True, True], name


def test_without_their_tracks_entries_count_each_time(x: sk.Value, tmp_path: Path) -> None:
    list(sk.compile(x, {"held": steps_on_tracks(x)["held"]}).stream(frames(3), summary=tmp_path / "s.csv"))
    assert pd.read_csv(tmp_path / "s.csv")[["unit", "count"]].to_numpy().tolist() == [["entry", 6]]


def test_files_take_their_ids_from_the_same_tracks(x: sk.Value, tmp_path: Path) -> None:
    @sk.op
    def inverted(crops: list[np.ndarray]) -> list[np.ndarray]:
        return [255 - crop for crop in crops]

    tracks = sk.track(two_boxes(x))
    crops = sk.crop_each(x, regions=sk.align(tracks, scale=0.5))
    outputs = {"crops": crops, "inverted": inverted(crops), "held": sk.hold(crops, tracks=tracks)}
    save = {name: tmp_path / f"{name}_{{id}}.png" for name in outputs}
    list(sk.compile(x, outputs | {"tracks": tracks}).stream(frames(2), save=save))
    widths = {path.stem: Image.open(path).width for path in tmp_path.glob("*.png")}
    assert widths == {f"{name}_{number}": width for name in outputs for number, width in ((1, 9), (2, 15))}
    alone = sk.compile(x, {"crops": crops}).stream(frames(1), save={"crops": save["crops"]})
    with pytest.raises(sk.UsageError, match="comes from its regions; add them"), alone:
        list(alone)


def test_only_an_object_that_a_file_holds_is_turned_into_json(x: sk.Value, tmp_path: Path) -> None:
    read = []

    class Watched(dict):
        def items(self):
            read.append(True)
            return super().items()

    @sk.op(returns=sk.Type.object())
    def watched(_: np.ndarray) -> Watched:
        return Watched(a=1)

    pipeline = sk.compile(x, {"object": watched(x), "picture": x})
    list(pipeline.stream(frames(2), save={"picture": tmp_path / "p.npy"}))
    assert not read
    for result in pipeline.stream(frames(2), save={"object": tmp_path / "o.CSV"}):
        result["object"]["a"] = 2
    assert read and pd.read_csv(tmp_path / "o.CSV").value.tolist() == ['{"a": 1}'] * 2


def test_parquet_parts_read_as_one_table_with_those_of_release_0_1(x: sk.Value, tmp_path: Path) -> None:
    pipeline = sk.compile(x, {"tracks": sk.track(sk.every(two_boxes(x), n=2))})
    list(pipeline.stream(frames(2), results=tmp_path / "r.jsonl"))
    assert '"predicted": true' in (tmp_path / "r.jsonl").read_text()
    [kind] = pipeline._core.output_types([type_of(frames(1)[0])])
    _parquet.convert(tmp_path / "r.jsonl", tmp_path / "r.parquet", {"tracks": kind})
    released = "box corners class score label id age parent points point_depths point_scores mask"
    assert list(pq.read_table(tmp_path / "r.parquet").to_pylist()[1]["outputs"]["tracks"][0]) == released.split()


def categories_of(x: sk.Value, regions: sk.Value, path: Path) -> set[int]:
    list(sk.compile(x, regions).stream(frames(1), results=path, results_format="coco"))
    return {entry["category_id"] for entry in json.loads(path.read_text())}


def test_coco_numbers_a_models_classes_by_all_its_labels(x: sk.Value, tmp_path: Path) -> None:
    def categories(labels: str, **options: object) -> set[int]:
        found = sk.detect(finder(labels.split()), x, decoder="boxes", **options)
        return categories_of(x, sk.track(found), tmp_path / "r.json")

    assert categories("helmet person", classes=[1]) == {2}
    assert categories("helmet person") == {1, 2}
    assert categories("N/A person bicycle car motorcycle airplane", classes=[1]) == {1}
    both = [sk.detect(finder([label, "other"]), x, decoder="boxes") for label in ("face", "plate")]
    with pytest.raises(sk.UsageError, match="are both class 0"):
        categories_of(x, sk.nms(*both), tmp_path / "r.json")


def test_a_stream_still_gives_the_frames_that_its_files_skip(x: sk.Value, tmp_path: Path) -> None:
    things = labelled(x)
    pipeline = sk.compile(x, {"things": things, "seen": sk.when(x, if_=things)})
    files = {"results": tmp_path / "out.csv", "save": {"seen": tmp_path / "seen.npy"}}
    pictures = [frames(3)[level] for level in (0, 2, 0, 1)]
    assert len(list(pipeline.stream(pictures, skip_empty=True, omit="things", **files))) == 4
    index = pd.read_csv(tmp_path / "out.csv")
    assert (index.frame.tolist(), np.load(tmp_path / "seen.npy")[index.row, 0, 0, 0].tolist()) == ([1, 3], [2, 1])


@pytest.mark.parametrize("kind", ["bbox", "segm", "keypoints"])
def test_pycocotools_scores_right_answers_as_right(x: sk.Value, tmp_path: Path, kind: str) -> None:
    random = np.random.default_rng(1)
    shape = (random.random((200, 90)) > 0.02).astype(np.uint8)
    points = random.integers(20, 100, (17, 2))

    @sk.op(returns=sk.Type.regions())
    def answer(_: np.ndarray) -> sk.Regions:
        found = sk.Regions([[20, 10, 110, 210]], scores=[0.9], classes=[11], labels=["stop sign"], points=[points])
        found.masks[0] = shape * 255
        found._frame_sizes[0] = 320, 240
        return found

    (tmp_path / "in").mkdir()
    for number in (139, 285):
        Image.new("RGB", (320, 240)).save(tmp_path / f"in/{number:012}.png")
    list(sk.compile(x, answer(x)).stream(tmp_path / "in", results=tmp_path / "out.json", results_format="coco"))

    rle = masks.encode(np.asfortranarray(np.pad(shape, ((10, 30), (20, 210)))))
    truth = {"category_id": 13, "bbox": [20, 10, 90, 200], "area": 18000, "iscrowd": 0, "segmentation": rle}
    truth |= {"keypoints": np.c_[points, [2] * 17].ravel().tolist(), "num_keypoints": 17}
    coco = COCO()
    coco.dataset = {
        "images": [{"id": number, "width": 320, "height": 240} for number in (139, 285)],
        "categories": [{"id": 13}],
        "annotations": [truth | {"id": number, "image_id": number} for number in (139, 285)],
    }
    coco.createIndex()
    results = coco.loadRes(str(tmp_path / "out.json"))
    assert results.anns[1]["segmentation"]["counts"] == rle["counts"].decode()
    scoring = COCOeval(coco, results, kind)
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)


def test_the_program_counts_a_face_into_a_table_and_a_summary(tmp_path: Path) -> None:
    model = {"color": "rgb", "fit": "letterbox", "scale": 2 / 255, "mean": 1}
    file = {
        "skerry": 1,
        "inputs": ["frame"],
        "models": {"finder": {"path": str(DEMO / "face_detection_short_range.tflite"), "input": model}},
        "steps": {
            "faces": {"op": "detect", "in": "frame", "model": "finder", "decoder": "blazeface"},
            "tracks": {"op": "track", "in": "faces"},
            "new": {"op": "first_seen", "in": "tracks"},
        },
        "outputs": ["tracks", "new"],
    }
    (tmp_path / "p.yaml").write_text(json.dumps(file))

    def run(*options: object) -> list[str]:
        command = [PROGRAM, "run", tmp_path / "p.yaml", CLIP, "--frames", "5", "--omit", "tracks", *options]
        return subprocess.check_output(command, text=True).splitlines()

    [row] = csv.DictReader(run("--results", "-", "--results-format", "csv", "--summary", tmp_path / "s.json"))
    assert (row["frame"], row["output"]) == ("0", "new")
    [source] = json.loads((tmp_path / "s.json").read_text())["sources"]
    assert [(each["output"], each["count"]) for each in source["totals"]] == [("tracks", 1), ("new", 1)]
    assert [json.loads(line)["frame"] for line in run("--results", "-", "--skip-empty")] == [0]
