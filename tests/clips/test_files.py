"""Clips of recordings, where the frames that each must hold are known."""

import json
import resource
import subprocess

import numpy as np
import pytest
from footage import B_FRAMES, H264, PROGRAM, ROOT, decoded, ffmpeg, film, span_of, write_pipeline

import skerry as sk


def run(folder, *arguments, outputs="flash", status=0, **options):
    command = [PROGRAM, "run", write_pipeline(folder, outputs), "--backends", "opencv", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120, check=False, **options)
    assert done.returncode == status, done.stderr
    return done.stderr


def around(before, after, clip="flash=out/{frame}.mp4"):
    return "--clip", clip, "--clip-before", str(before), "--clip-after", str(after)


def clips_in(folder):
    return sorted(path.name for path in (folder / "out").glob("[!.]*"))


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return film(tmp_path_factory.mktemp("video") / "door.mp4", [3, 45, 52, 97])


def test_events_that_overlap_extend_one_clip(tmp_path, video):
    run(tmp_path, video, *around(1, 1, "flash=out/{source}-{frame}-{time}.mp4"))
    names = ["door-3-000h00m00.300s.mp4", "door-45-000h00m04.500s.mp4", "door-97-000h00m09.700s.mp4"]
    assert clips_in(tmp_path) == names
    assert [span_of(tmp_path / "out" / name, video) for name in names] == [(0, 13), (30, 62), (80, 99)]


@pytest.mark.parametrize(
    ("name", "codec", "clip"),
    [
        ("a.mp4", B_FRAMES, ".mp4"),
        ("a.ts", B_FRAMES, ".mkv"),
        ("a.h264", B_FRAMES, ".mp4"),
        ("a.avi", B_FRAMES, ".mp4"),
        ("a.mkv", "-c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=10:scenecut=0", ".mp4"),
        ("a.mpg", "-c:v mpeg2video -bf 2 -g 10", ".mkv"),
        ("a.avi", "-c:v mpeg4 -bf 2 -g 10", ".mp4"),
        ("a.webm", "-c:v libvpx-vp9 -g 10 -cpu-used 8", ".mp4"),
        ("a.avi", "-c:v mjpeg", ".mp4"),
    ],
)
def test_a_copy_is_the_sources_frames_bit_for_bit(tmp_path, name, codec, clip):
    source = film(tmp_path / name, [45], codec, frames=80)
    run(tmp_path, source, *around(1, 1, "flash=out/{frame}" + clip))
    first, last = span_of(tmp_path / f"out/45{clip}", source)
    assert 24 < first <= 35
    assert 55 <= last < 60


@pytest.mark.parametrize("less", [("--rate", "1"), ("--start", "4.8"), ("--keyframes",), ("--rate", "0.2")])
def test_frames_that_are_left_out_are_still_copied(tmp_path, less):
    source = film(tmp_path / "a.mp4", [50], B_FRAMES)
    run(tmp_path, source, *less, *around(1.5, 2))
    assert span_of(tmp_path / "out/50.mp4", source) == (30, 70)


def test_frames_that_are_not_decoded_are_still_copied(tmp_path):
    source = film(tmp_path / "a.mp4", [60], B_FRAMES)
    run(tmp_path, source, *around(1, 1, "third=out/{frame}.mp4"), outputs="third")
    assert span_of(tmp_path / "out/60.mp4", source) == (50, 70)


def test_results_may_lag_far_behind_the_packets(tmp_path):
    source = film(tmp_path / "a.mp4", [65])
    run(tmp_path, source, *around(1, 0.5, "soon=out/{frame}.mp4"), outputs="soon")
    assert span_of(tmp_path / "out/25.mp4", source) == (10, 30)


def test_a_run_that_ends_early_finishes_its_clip(tmp_path):
    source = film(tmp_path / "a.mp4", [40], B_FRAMES)
    run(tmp_path, source, "--frames", "42", *around(0, 5))
    first, last = span_of(tmp_path / "out/40.mp4", source)
    assert first == 40
    assert 41 <= last < 60


def test_endless_events_give_clips_of_five_minutes(tmp_path):
    ffmpeg(f"-f lavfi -i color=white:s=16x16:r=1 -frames:v 700 {H264} {tmp_path}/a.mp4")
    run(tmp_path, "a.mp4", *around(0, 1))
    assert {name: len(decoded(tmp_path / "out" / name)) for name in clips_in(tmp_path)} == {
        "0.mp4": 301,
        "300.mp4": 301,
        "600.mp4": 100,
    }


def test_a_copy_keeps_the_rotation(tmp_path):
    film(tmp_path / "a.mp4", [15], frames=30)
    # FFmpeg 5 knows only the metadata, and FFmpeg 7 only the option.
    option = "-display_rotation 90" if b"-display_rotation" in ffmpeg("-h full") else ""
    ffmpeg(f"{option} -i {tmp_path}/a.mp4 -c copy -metadata:s:v rotate=90 {tmp_path}/turned.mp4")
    also = "--clip", "flash=out/{frame}.mkv"
    said = run(tmp_path, "turned.mp4", "--no-upright", *around(0, 1), *also)
    assert span_of(tmp_path / "out/15.mp4", tmp_path / "turned.mp4") == (10, 25)
    assert "only in a .mp4" in said


def test_a_change_of_size_and_clock_goes_on_in_a_second_file(tmp_path):
    small, large = film(tmp_path / "a.ts", [25], frames=30), film(tmp_path / "b.ts", [], frames=30, size="128x96")
    (tmp_path / "both.ts").write_bytes(small.read_bytes() + large.read_bytes())
    run(tmp_path, "both.ts", *around(0, 2))
    assert span_of(tmp_path / "out/25.mp4", small) == (20, 29)
    assert span_of(tmp_path / "out/25.2.mp4", large) == (0, 15)
    probe = ["ffprobe", "-v", "error", "-show_entries", "stream=width", "-of", "csv=p=0", tmp_path / "out/25.2.mp4"]
    assert subprocess.check_output(probe, text=True).strip() == "128"


def test_a_clip_of_an_output_holds_nothing_of_the_source(tmp_path, video):
    run(tmp_path, video, *around(1, 1), "--clip-from", "some", outputs="flash, some")
    assert clips_in(tmp_path) == ["3.mp4", "45.mp4", "97.mp4"]
    clip = tmp_path / "out/45.mp4"
    assert [round(time, 2) for time, _ in decoded(clip)] == [round(0.3 * step, 2) for step in range(13)]
    assert max(ffmpeg(f"-i {clip} -pix_fmt gray -f rawvideo -")) == 0


def test_an_output_that_is_always_skipped_is_told(tmp_path, video):
    said = run(tmp_path, video, *around(1, 1), "--clip-from", "never", outputs="flash, never", status=1)
    assert "out/45.mp4: 'never' had no picture" in said
    assert clips_in(tmp_path) == []


def test_what_cannot_be_copied_is_refused_before_any_event(tmp_path):
    said = run(tmp_path, film(tmp_path / "a.y4m", [], "", frames=3), *around(1, 1), status=2)
    assert "no compressed video" in said
    assert "--clip-from" in said
    said = run(tmp_path, film(tmp_path / "a.webm", [], "-c:v libvpx", frames=3), *around(1, 1), status=2)
    assert "a .mp4 cannot hold the source's codec, vp8; end the name in .mkv" in said


def test_one_feed_without_packets_fails_alone(tmp_path, video):
    raw = film(tmp_path / "raw.y4m", [1], "", frames=3)
    said = run(tmp_path, raw, video, *around(0, 0, "flash=out/{source}{frame}.mp4"), status=2)
    assert "raw.y4m: the clips of 'flash': the source has no" in said
    assert len(clips_in(tmp_path)) == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--clip", "flash"], "write EVENTS=FILE"),
        (["--clip", "flsh={time}.mp4"], "no output 'flsh'"),
        (["--clip", "flash=a.mp4"], "put {time} or {frame} in it"),
        (["--clip", "flash={time}.gif"], "must end in .mp4 or .mkv"),
        (["--clip", "dark={time}.mp4"], "'dark' is an image"),
        (["--clip", "flash={time}.mp4", "--clip-from", "flash"], "not one image"),
        (["--clip", "flash={time}.mp4", "--clip-from", ""], "name is empty"),
        (["--clip", "flash={time}.mp4", "--clip-after", "-1"], "give 0 or more"),
        (["--clip", "flash={time}.mp4", "other.mp4"], "put {source} in them"),
        (["--clip", "flash={source}{time}.mp4", "yard/door.mp4"], "would both be written to door{time}.mp4"),
        (["--clip-before", "1"], "requires --clip"),
    ],
)
def test_wrong_options(tmp_path, video, arguments, message):
    assert message in run(tmp_path, video, *arguments, outputs="flash, dark", status=2)


def test_a_clip_replaces_nothing(tmp_path):
    source = film(tmp_path / "5.mp4", [5], frames=10)
    before = source.read_bytes()
    run(tmp_path, source, *around(0, 0, "flash={frame}.mp4"))
    assert source.read_bytes() == before
    assert span_of(tmp_path / "5.2.mp4", source) == (0, 5)


def test_a_clip_that_finds_no_room_does_not_stop_the_next(tmp_path):
    source = film(tmp_path / "a.mp4", [*range(5, 70, 2), 91])
    room = source.stat().st_size // 3

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    said = run(tmp_path, source, *around(0, 0.3), "--stats", "stats.json", status=1, preexec_fn=limit)
    assert "out/5.mp4: cannot write it" in said
    assert json.loads((tmp_path / "stats.json").read_text())["errors"] == 1
    assert clips_in(tmp_path) == ["5.mp4.partial", "91.mp4"]
    assert span_of(tmp_path / "out/91.mp4", source) == (90, 94)


def test_python_copies_and_warns_of_what_is_hidden(tmp_path, video, caplog):
    frame = sk.input("frame")
    gray = sk.convert_color(frame, to="gray")
    spots = sk.find_components(sk.threshold(sk.crop(gray, size=(8, 8)), value=128))
    pipeline = sk.compile(frame, {"spots": spots, "hidden": sk.blur_regions(frame, regions=spots)}, backends=["opencv"])
    list(pipeline.stream(video, clips={"spots": tmp_path / "out/{frame}.mkv"}, clip_before=1, clip_after=0.2))
    assert clips_in(tmp_path) == ["3.mkv", "45.mkv", "52.mkv", "97.mkv"]
    assert span_of(tmp_path / "out/52.mkv", video) == (40, 54)
    assert caplog.text.count("they show what this pipeline hides") == 1


def test_pythons_own_frames_can_only_be_encoded(tmp_path):
    pipeline = sk.load(write_pipeline(tmp_path, "flash, gray"), backends=["opencv"])
    frames = sk.Source([np.full((32, 32, 3), 200 if at == 25 else at, np.uint8) for at in range(40)], rate=10)
    options = {"clips": {"flash": tmp_path / "out/{frame}.mp4"}, "clip_before": 0.5, "clip_after": 0.5}
    with pytest.raises(sk.UsageError, match="no compressed video"):
        list(pipeline.stream(frames, **options))
    list(pipeline.stream(frames, clip_from="gray", **options))
    levels = np.frombuffer(ffmpeg(f"-i {tmp_path}/out/25.mp4 -pix_fmt gray -f rawvideo -"), np.uint8)[:: 32 * 32]
    np.testing.assert_allclose(levels, [200 if at == 25 else at for at in range(20, 31)], atol=3)


def test_a_face_is_blurred_on_every_frame_of_its_clip(tmp_path):
    demo = ROOT / ".deps/demo"
    (tmp_path / "blur.yaml").write_text(f"""
        skerry: 1
        inputs: [frame]
        models:
          finder:
            path: {demo}/face_detection_short_range.tflite
            input: {{color: rgb, fit: letterbox, scale: 2/255, mean: 1}}
        steps:
          faces: {{op: detect, in: frame, model: finder, decoder: blazeface, score: 0.5, every: 2}}
          heads: {{op: align, in: faces, scale: 1.5}}
          blurred: {{op: blur_regions, in: frame, regions: heads}}
        outputs: [faces, blurred]
    """)
    pipeline = sk.load(tmp_path / "blur.yaml", backends=["opencv"])

    def detail_in_face(picture):
        clip = tmp_path / f"{picture}{{frame}}.mp4"
        source = sk.Source(demo / "carphone_pristine.mp4", frames=20)
        list(pipeline.stream(source, clips={"faces": clip}, clip_from=picture))
        gray = ffmpeg(f"-i {tmp_path}/{picture}0.mp4 -vf crop=40:40:68:44 -pix_fmt gray -f rawvideo -")
        return np.abs(np.diff(np.frombuffer(gray, np.uint8).reshape(-1, 40, 40).astype(int), 2, 1)).mean(axis=(1, 2))

    blurred = detail_in_face("blurred")
    assert len(blurred) == 10
    assert blurred.max() < detail_in_face(None).min() / 4
