"""Each measure of `compare_pipelines` on results whose agreement can be worked out by hand, and the program's form."""

import json
import math
import signal
import subprocess

import numpy as np
import pytest
from conftest import CLIP, FACE_MESH, PROGRAM, run_script, start_script

import skerry as sk

FRAMES = 40
BOX = [0, 0, 100, 100]


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Forty frames at 2 a second, each as bright as its number."""
    path = tmp_path_factory.mktemp("compare") / "numbers.mkv"
    frames = b"".join(bytes([number]) * 256 for number in range(FRAMES))
    command = "ffmpeg -v error -f rawvideo -pix_fmt gray -s 16x16 -r 2 -i - -c:v ffv1 -color_range pc"
    subprocess.run([*command.split(), path], input=frames, check=True)
    return path


def scripted(function, returns=None, then=lambda value: value):
    """A pipeline whose output `out` is a function of the frame's number."""
    frame = sk.input("frame")
    step = sk.op(lambda picture: function(int(picture.flat[0])), returns=returns or sk.Type.regions())(frame)
    return sk.compile(frame, then(step).named("out"))


@pytest.fixture
def out(clip):
    def compared(first, other, returns=None, then=lambda value: value, feed=clip, **options):
        report = sk.compare_pipelines(scripted(first, returns, then), scripted(other, returns, then), feed, **options)
        assert report["agreement"] == {"out": report["outputs"]["out"]["agreement"]}
        return report["outputs"]["out"]

    return compared


def always(value):
    return lambda _: value


def vector(length, dtype=np.float32):
    return sk.Type.tensor([length], dtype)


def program(*arguments):
    return subprocess.run([PROGRAM, "compare", *map(str, arguments)], capture_output=True, text=True, check=False)


def test_boxes_are_paired_once_by_overlap_in_any_order_and_whatever_their_ids(out):
    first = sk.Regions([BOX, [200, 0, 300, 100], [400, 0, 500, 100]], ids=[1, 2, 3])
    # These overlap by 0.49, 0.51, 1 and 0.9.
    other = sk.Regions([[400, 0, 500, 49], [200, 0, 300, 51], BOX, [0, 0, 100, 90]], ids=[7, 8, 9, 1])
    result = out(always(first), always(other))
    assert (result["agreement"], result["f1"], result["iou"]) == pytest.approx((4 / 7, 4 / 7, 0.755))
    assert (result["measure"], result["things"], result["other_things"], result["doubt"]) == ("boxes", 120, 160, None)
    assert (result["tracks"], result["other_tracks"]) == (3, 4)


@pytest.mark.parametrize(
    ("first", "other", "agreement"),
    [
        ({"classes": [0]}, {"classes": [1]}, 0),
        ({"classes": [0], "labels": ["person"]}, {"classes": [1], "labels": ["person"]}, 1),
        ({"classes": [0], "labels": ["person"]}, {"classes": [0]}, 1),
        ({"classes": [0], "labels": ["AB 123"]}, {"classes": [0], "labels": ["AB 128"]}, 0),
        ({"labels": ["AB 123"]}, {}, 0),
    ],
)
def test_a_box_must_have_the_same_class_or_text(out, first, other, agreement):
    result = out(always(sk.Regions([BOX], **first)), always(sk.Regions([BOX], **other)))
    assert (result["agreement"], result.get("relabelled", 0)) == (agreement, FRAMES * (1 - agreement))


def test_weak_boxes_count_only_without_a_least_score(out):
    first, other = sk.Regions([BOX], scores=[0.9]), sk.Regions([BOX, [200, 0, 300, 100]], scores=[0.5, 0.2])
    assert out(always(first), always(other))["agreement"] == pytest.approx(2 / 3)
    assert out(always(first), always(other), score=0.5)["agreement"] == 1


def test_points_are_scored_by_their_error_and_masks_where_they_lie(out):
    points = np.float32([[[10, 10], [50, 50]]])
    result = out(
        always(sk.Regions([BOX], points=points)), always(sk.Regions([BOX], points=points + np.float32([3, 4])))
    )
    assert (result["measure"], result["f1"]) == ("points", 1)
    assert (result["point_error"], result["agreement"]) == pytest.approx((0.05, math.exp(-0.5)))

    whole, half = sk.Regions([BOX]), sk.Regions([BOX])
    whole.masks[0], half.masks[0] = np.full((8, 8), 255, np.uint8), np.uint8([[255, 0]])
    result = out(always(whole), always(half))
    assert (result["measure"], result["agreement"]) == ("masks", pytest.approx(2 / 3))


@pytest.mark.parametrize(
    ("first", "other", "agreement"),
    [
        ([1, 2], [1, 2], 1),
        ([1, 2], [2, 4], 2 / 3),
        ([1, 2], [-1, -2], 0),
        ([1, 2], [1, np.nan], 0),
        ([1, 2], [0, 0], 0),
    ],
)
def test_vectors_must_agree_in_scale_too(out, first, other, agreement):
    result = out(always(np.float32(first)), always(np.float32(other)), vector(2))
    assert result["agreement"] == pytest.approx(agreement)
    assert agreement == 0 or result["cosine"] == pytest.approx(1)


def test_class_numbers_are_equal_or_not_and_classes_go_by_the_best(out):
    assert (
        out(always(np.int64([0, 0, 20, 20])), always(np.int64([0, 0, 20, 21])), vector(4, np.int64))["agreement"] == 0.5
    )
    first, other = always(np.float32([0.1, 0.9])), lambda number: np.float32([0.4, 0.6 if number % 4 else 0.3])
    result = out(first, other, vector(2), lambda value: sk.match_gallery(value, gallery=np.eye(2), names=["a", "b"]))
    assert (result["measure"], result["agreement"]) == ("classes", 0.75)


def test_values_for_each_region_are_paired_although_their_order_differs(out):
    boxes = [BOX, [200, 0, 330, 100]]
    assert out(always(boxes), always(boxes[::-1]), then=lambda regions: regions["center"])["agreement"] == 1


def test_a_skipped_or_failed_frame_is_not_agreement(out, clip):
    result = out(always([BOX]), lambda number: None if number % 2 else [BOX])
    assert (result["agreement"], result["skipped"], result["where_both_ran"]) == (pytest.approx(2 / 3), 20, 1)
    assert out(always([BOX]), always([BOX]), other_feeds=[sk.Source(clip, frames=10)])["agreement"] == 0.4

    def moving(number):
        return [[200 * number, 0, 200 * number + 100, 100]]

    # Frames are paired by their numbers, and not in their order.
    result = out(moving, moving, other_feeds=[sk.Source(clip, sample_rate=0.5)])
    assert (result["agreement"], result["where_both_ran"]) == (0.4, 1)

    report = sk.compare_pipelines(scripted(always([BOX])), scripted(lambda number: [BOX] * (number // number)), clip)
    assert report["agreement"]["out"] == pytest.approx(78 / 79)
    assert "ZeroDivisionError" in report["errors"][0]
    with pytest.raises(ZeroDivisionError):
        out(always([BOX]), lambda number: number // 0)


def test_crossings_are_compared_as_totals_by_direction(out):
    def walk(start, step):
        return lambda number: [[start + step * number, 0, start + step * number + 100, 100]]

    def crossed(regions):
        return sk.crossings(sk.track(regions), lines=[250, -100, 250, 300])

    result = out(walk(0, 10), walk(40, 10), then=crossed)
    assert (result["measure"], result["agreement"], result["things"]) == ("counts", 1, 1)
    assert "rests on 1" in result["doubt"]
    result = out(walk(0, 10), walk(400, -10), then=crossed)
    assert (result["agreement"], result["other_things"]) == (0, 1)


def test_it_says_when_the_sample_is_too_small(out, clip):
    nothing = out(always([]), always([]))
    assert (nothing["measure"], nothing["doubt"]) == ("nothing", "neither side gave anything to compare")
    assert out(always(np.float32([0])), always(np.float32([0])), vector(1))["measure"] == "nothing"
    # Many boxes, but all within three seconds.
    crowd = always([[200 * place, 0, 200 * place + 100, 100] for place in range(50)])
    assert "3 separate seconds" in out(crowd, crowd, feed=sk.Source(clip, frames=6))["doubt"]
    report = sk.compare_pipelines(scripted(crowd), scripted(crowd), sk.Source(clip, frames=2))
    assert report["too_small"] and "to time" in report["doubt"]


def test_the_margin_is_of_whole_seconds(out):
    # Ten seconds agree and ten do not, so the standard error is that of twenty tosses of a coin.
    result = out(always([BOX]), lambda number: [BOX] if number < 20 else [[500, 0, 600, 100]])
    assert (result["agreement"], result["margin"]) == pytest.approx((0.5, 2 * math.sqrt(0.25 / 20)))


def test_outputs_that_one_side_lacks_and_those_left_out(clip):
    frame = sk.input("frame")
    first = sk.compile(frame, {"same": frame, "own": sk.reduce_max(frame)}, backends="opencv")
    other = sk.compile(frame, {"same": frame})
    assert sk.compare_pipelines(first, other, clip, clip)["agreement"] == {"same": 1, "own": 0}
    assert sk.compare_pipelines(first, other, clip, omit="own")["agreement"] == {"same": 1}
    for options, message in (({"omit": "sane"}, "did you mean 'same'"), ({"score": math.nan}, "least score")):
        with pytest.raises(sk.UsageError, match=message):
            sk.compare_pipelines(first, other, clip, **options)
    with pytest.raises(sk.UsageError, match="share no output"):
        sk.compare_pipelines(first, scripted(always([])), clip)
    with pytest.raises(sk.UsageError, match="second time"):
        sk.compare_pipelines(first, other, [np.zeros((4, 4), np.uint8)])


def test_large_outputs_are_not_kept(clip):
    printed = run_script(f"""
        import resource
        def large(level):
            picture = lambda _: np.full((2000, 2000, 3), level, np.uint8)
            return sk.compile(x, sk.op(picture, returns=sk.Type.image("bgr"))(x).named("out"), threads=1)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        report = sk.compare_pipelines(large(100), large(100), "{clip}")
        print(report["agreement"]["out"], report["other"]["frames"], resource.getrusage(0).ru_maxrss - before)
    """)
    agreement, frames, kilobytes = map(float, printed.split())
    # One side's results are 480 MB.
    assert (agreement, frames) == (1, FRAMES) and kilobytes < 300_000


def test_ctrl_c_ends_it(clip):
    code = f"""
        slow = sk.compile(x, sk.op(lambda frame: print("running") or time.sleep(0.2) or frame)(x))
        sk.compare_pipelines(slow, slow, *["{clip}"] * 100)
    """
    with start_script(code) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=100)[1]


def test_the_program_compares_a_file_with_itself_under_other_settings():
    same = [FACE_MESH, FACE_MESH, CLIP, "--frames", 20, "--omit", "picture"]
    done = program(*same, "--other-set", "steps.faces.every=2", "--format", "json")
    report = json.loads(done.stdout)
    assert done.returncode == 0 and report["agreement"]["mesh"] == pytest.approx(2 / 3)
    assert report["speedup"] == report["first"]["processor_seconds"] / report["other"]["processor_seconds"]
    report = json.loads(program(*same[:3], "--end", 1, "--other-rate", 2, "--format", "json").stdout)
    assert (report["first"]["frames"], report["other"]["frames"]) == (30, 2)
    # `--set` is for both.
    assert "neither side gave anything" in program(*same, "--set", "steps.faces.score=1").stdout


@pytest.mark.parametrize(("source", "status", "message"), [("-", 2, "only once"), ("missing.mp4", 1, "missing.mp4")])
def test_the_program_prints_no_figure_without_frames(source, status, message):
    done = program(FACE_MESH, FACE_MESH, source)
    assert (done.returncode, done.stdout) == (status, "") and message in done.stderr


def test_a_number_of_frames_is_refused_where_it_would_cover_different_times():
    done = program(FACE_MESH, FACE_MESH, CLIP, "--frames", 10, "--other-rate", 2)
    assert (done.returncode, done.stdout) == (2, "") and "give `end`" in done.stderr


def test_the_program_warns_that_pictures_agree_although_every_region_is_lost():
    done = program(FACE_MESH, FACE_MESH, CLIP, "--frames", 3, "--other-set", "steps.faces.score=1")
    [line] = [line for line in done.stdout.splitlines() if line.startswith("  picture")]
    assert float(line.split()[1]) > 0.9 and "a lost region hardly changes this figure" in line
