"""Each picture gives what Pillow gives. docs/pictures.md has the exceptions."""

import http.server
import io
import json
import os
import random
import re
import struct
import subprocess
import sys
import threading
import zlib

import numpy as np
import pytest
from conftest import CLIP, PROGRAM
from pictures import (
    HEIGHT,
    WIDTH,
    as_rgba,
    distance,
    frames_of,
    in_mode,
    noise,
    pillow_frames,
    png_chunk,
    results_of,
    scene,
    tiff,
    tiled_heic,
    tool,
)
from PIL import Image, ImageCms, ImageOps

import skerry as sk

MODES = ["1", "L", "LA", "P", "P with transparency", "PA", "RGB", "RGBA", "CMYK", "YCbCr", "LAB", "HSV"]
MODES += ["I", "I;16", "I;16B", "F"]
# The extension, Pillow's options, and by how many levels decoders may differ.
ORDINARY = [
    *(("jpg", {"subsampling": chroma}, 4) for chroma in (0, 1, 2)),
    ("jpg", {"progressive": True}, 4),
    ("jpg", {"restart_marker_blocks": 2, "optimize": True}, 4),
    ("jpg", {"keep_rgb": True}, 4),
    ("png", {}, 0),
    *(("tif", {"compression": name}, 0) for name in ("raw", "packbits", "tiff_lzw", "tiff_adobe_deflate", "lzma")),
    ("tif", {"compression": "zstd", "strip_size": 512}, 0),
    ("tif", {"compression": "jpeg"}, 0),
    ("tif", {"compression": "group3"}, 0),
    ("tif", {"compression": "group4"}, 0),
    ("tif", {"big_tiff": True}, 0),
    ("webp", {}, 0),
    ("webp", {"lossless": True}, 0),
    *(("avif", {"subsampling": chroma, "speed": 10}, 3) for chroma in ("4:0:0", "4:2:0", "4:2:2", "4:4:4")),
    ("avif", {"range": "limited", "alpha_premultiplied": True, "speed": 10}, 3),
    ("jp2", {}, 0),
    ("jp2", {"irreversible": True, "tile_size": (32, 32), "signed": True}, 1),
    ("j2k", {}, 0),
    ("bmp", {}, 0),
    ("gif", {}, 0),
    ("gif", {"interlace": False}, 0),
]
OTHERS = [(extension, {}, 0) for extension in ("ppm", "tga", "pcx", "sgi", "qoi", "dds", "dib", "msp")]
OTHERS += [("tga", {"compression": "tga_rle", "orientation": 1}, 0), ("sgi", {"bpc": 2}, 0)]


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.yaml").write_text("skerry: 1\ninputs: [frame]\noutputs: [frame]\n")


def run(*arguments, pipeline="p.yaml", before=(), **options):
    command = [*before, PROGRAM, "run", pipeline, "--backends", "opencv", *arguments]
    return subprocess.run(command, capture_output=True, timeout=120, **options)


def write(name, data):
    with open(name, "wb") as file:
        file.write(data)
    return name


def read(name):
    with open(name, "rb") as file:
        return file.read()


def can_save(mode, name, options):
    # Pillow hands libtiff modes that these compressions do not take, and may then crash.
    allowed = {"jpeg": ["L", "RGB", "CMYK", "YCbCr"], "group3": ["1"], "group4": ["1"]}
    if mode not in allowed.get(options.get("compression"), MODES):
        return False
    try:
        in_mode(mode).save(name, **options)
        pillow_frames(name)
    except (OSError, ValueError, KeyError, DeprecationWarning):
        return False
    return True


def check_against_pillow(name, levels):
    [kept] = frames_of(name, depth="keep", alpha="keep")
    [usual] = frames_of(name)
    with Image.open(name) as image:
        mode, numbers = image.mode, np.asarray(image)
    if mode in ("I", "F") or mode.startswith("I;16"):
        assert distance(kept, numbers) <= levels
        if kept.dtype == np.uint16:
            assert distance(usual, kept >> 8) == 0
            return
        kept = usual
    if kept.dtype == np.uint16:
        kept = (kept >> 8).astype(np.uint8)
    [theirs] = pillow_frames(name, "RGB" if mode == "LAB" else "RGBA")
    assert distance(as_rgba(usual)[..., :3], theirs[..., :3]) <= levels
    # Pillow writes a BMP's alpha, but does not read it.
    if not name.endswith(("bmp", "dib")):
        assert distance(as_rgba(kept), as_rgba(theirs)) <= levels


@pytest.mark.filterwarnings("error::DeprecationWarning")
@pytest.mark.parametrize(("extension", "options", "levels"), ORDINARY + OTHERS, ids=str)
def test_each_format_in_each_mode(extension, options, levels):
    name, saved, wrong = f"a.{extension}", 0, {}
    for mode in MODES:
        if not can_save(mode, name, options):
            continue
        saved += 1
        try:
            # Pillow rounds YCbCr in a way of its own, and its Little CMS is a later one.
            check_against_pillow(name, levels + (2 if mode in ("YCbCr", "LAB") else 0))
        except AssertionError as error:
            wrong[mode] = str(error)[:60]
        except sk.Error as error:
            unknown = re.search("no video or picture that FFmpeg knows|a kind that FFmpeg cannot decode", str(error))
            if (extension, options, levels) in ORDINARY or not unknown:
                wrong[mode] = str(error)
    assert saved > 0
    assert not wrong


def test_an_xbm_has_black_ink_where_pillow_has_white():
    in_mode("1").save("a.xbm")
    assert distance(255 - frames_of("a.xbm")[0], pillow_frames("a.xbm", "L")[0]) == 0


@pytest.mark.parametrize(("written", "claimed"), [(2, 0x41), (1, 0x12)], ids=["4:1:1", "4:4:0"])
def test_a_jpeg_with_unusual_chroma(written, claimed):
    # Each has as many blocks to a unit as a kind that Pillow writes.
    in_mode("RGB").resize((64, 64)).save("a.jpg", subsampling=written)
    data = bytearray(read("a.jpg"))
    data[data.index(b"\xff\xc0") + 11] = claimed
    assert distance(frames_of(write("b.jpg", data)), pillow_frames("b.jpg", "RGB")) == 0


def test_a_jpeg_comes_as_the_planes_that_libjpeg_decodes():
    for chroma, color in enumerate(["i444", "i422", "i420"]):
        Image.fromarray(noise(3)).save("a.jpg", subsampling=chroma)
        [result] = results_of("a.jpg")
        with Image.open("a.jpg") as image:
            image.draft("YCbCr", None)
            assert (result["x"].color, distance(result["x"].planes[0], image.getchannel("Y"))) == (color, 0)


@pytest.mark.parametrize("extension", ["jpg", "png", "tif", "avif", "jp2", "pgm"])
def test_gray_stays_gray(extension):
    in_mode("L").save(name := f"a.{extension}", **({"subsampling": "4:0:0"} if extension == "avif" else {}))
    assert distance(frames_of(name), pillow_frames(name, "L")) == 0


def test_a_jpeg_in_ycck():
    in_mode("CMYK").save("a.jpg")
    data = bytearray(read("a.jpg"))
    data[data.index(b"Adobe") + 11] = 2
    assert distance(frames_of(write("b.jpg", data)), pillow_frames("b.jpg", "RGB")) == 0
    assert distance(frames_of("b.jpg"), frames_of("a.jpg")) > 20


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("trailer", [b"", bytes(100), b"SEFH" + noise().tobytes()], ids=["none", "zeros", "noise"])
def test_a_jpeg_needs_no_end_mark(progressive, trailer):
    in_mode("RGB").save("a.jpg", progressive=progressive)
    assert distance(frames_of(write("b.jpg", read("a.jpg")[:-2] + trailer)), frames_of("a.jpg")) == 0


def test_a_progressive_jpeg_that_is_cut_between_scans_is_an_error():
    in_mode("RGB").save("a.jpg", progressive=True)
    for scan in re.finditer(b"\xff\xda|\xff\xc4", read("a.jpg")):
        with pytest.raises(sk.Error, match="damaged or cut short"):
            frames_of(write("b.jpg", read("a.jpg")[: scan.start()]))


def test_bmps_that_pillow_cannot_write():
    def bmp(bits, compression, table, rows):
        start, colors = 54 + len(table), len(table) // 4 if bits <= 8 else 0
        header = struct.pack("<I2i2HI12xI4x", 40, 8, 2, 1, bits, compression, colors)
        return write("a.bmp", b"BM" + struct.pack("<I4xI", start + len(rows), start) + header + table + rows)

    palette, rows = noise().tobytes()[:64], noise(seed=1).tobytes()
    runs = b"\3\1\5\2\0\0\x08\7\0\0\0\1"
    masks = struct.pack("<3I", 0xF800, 0x7E0, 0x1F)
    kinds = [(4, 0, palette, rows[:8]), (8, 1, palette, runs), (4, 2, palette, runs)]
    for kind in [*kinds, (16, 0, b"", rows[:32]), (16, 3, masks, rows[:32]), (32, 0, b"", rows[:64])]:
        assert distance(frames_of(bmp(*kind)), pillow_frames("a.bmp", "RGB")) <= 1, kind[:2]


LAYOUTS = ["-t -w 16 -l 16", "-t -w 32 -l 16 -8 -c zip", "-r 5 -B -c lzw", "-r 1 -f lsb2msb -c packbits"]


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK", "I;16", "F"])
def test_a_tiff_is_the_same_in_any_layout(mode):
    in_mode(mode).save("a.tif")
    planar = ["-p separate -r 7 -c zip:2", "-p separate -t -w 16 -l 32"] if mode in ("LA", "RGB", "CMYK") else []
    for layout in LAYOUTS + planar + (["-c zip:3"] if mode == "F" else []):
        tool("tiffcp", *layout.split(), "a.tif", "b.tif")
        ours, plain = (frames_of(name, depth="keep", alpha="keep") for name in ("b.tif", "a.tif"))
        assert distance(ours, plain) == 0, layout


def test_a_tiff_of_jpeg_tiles():
    in_mode("RGB").save("a.tif")
    tool("tiffcp", "-t", "-w", "32", "-l", "32", "-c", "jpeg", "a.tif", "b.tif")
    assert distance(frames_of("b.tif"), pillow_frames("b.tif", "RGB")) == 0


@pytest.mark.parametrize("dtype", ["u2", "i2", "u4", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize("bands", [1, 3])
def test_a_tiff_keeps_any_numbers_whichever_way_up(dtype, bands):
    numbers = (noise(bands).astype(int) * 7 - (0 if dtype[0] == "u" else 300)).astype(dtype)
    [kept] = frames_of(write("a.tif", tiff(numbers, 1, {274: [6]})), depth="keep")
    assert distance(kept, np.rot90(numbers, -1).squeeze()) == 0


def test_rarer_tiffs():
    packed = noise(1)[:, :48]
    for photometric, bits in [(0, 1), (0, 8), (1, 2), (0, 4), (1, 12)]:
        write("a.tif", tiff(packed, photometric, {256: [48 * 8 // bits], 258: [bits]}))
        assert distance(frames_of("a.tif", depth="keep"), pillow_frames("a.tif", "I")) == 0, bits
    assert distance(frames_of("a.tif")[0], pillow_frames("a.tif", "I")[0] >> 4) == 0
    for extra in 0, 1, 2:
        write("a.tif", tiff(np.sort(noise(4)), 2, {338: [extra]}))
        assert distance(as_rgba(frames_of("a.tif", alpha="keep")[0]), pillow_frames("a.tif")[0]) == 0, extra
    with pytest.raises(sk.Error, match="it has 7 bands"):
        frames_of(write("a.tif", tiff(noise(7), 1)))


def test_a_dng_is_developed():
    data = tiff(np.full((48, 64, 1), 30000, "u2"), 32803, {50706: [0x0401], 33421: [2, 2], 33422: [0x0100, 0x0201]})
    # Its version and its pattern of colours are four bytes each.
    for tag, count in (50706, 1), (33422, 2):
        data = data.replace(struct.pack("<2HI", tag, 3, count), struct.pack("<2HI", tag, 1, 4))
    assert distance(frames_of(write("a.dng", data))[0], np.full((48, 64, 3), 30000 >> 8)) <= 1


def test_a_tiled_heic_is_put_together_and_turned(tmp_path):
    picture = in_mode("RGB").resize((192, 128), Image.Resampling.BICUBIC)
    [frame] = frames_of(write("a.heic", tiled_heic(tmp_path, picture, (180, 100), 1)))
    assert distance(frame, np.rot90(np.asarray(picture)[:100, :180])) <= 8
    assert distance(frames_of("a.heic", upright=False)[0], np.rot90(frame, -1)) <= 4
    in_mode("RGB").save("small.png")
    tool("heif-enc", "small.png", "-o", "padded.heic")
    assert distance(frames_of("padded.heic", upright=False), frames_of("padded.heic")) == 0


def test_a_heic_with_alpha_or_ten_bits_or_several_pictures():
    big = Image.merge("RGBA", [band.resize((80, 66)) for band in scene().split()])
    big.save("a.png")
    big.rotate(180).save("b.png")
    tool("heif-enc", "-q", "100", "a.png", "b.png", "-o", "a.heic")
    assert distance(frames_of("a.heic", alpha="keep"), [*pillow_frames("a.png"), *pillow_frames("b.png")]) <= 4
    tool("ffmpeg", "-i", "a.png", "-pix_fmt", "rgb48be", "deep.png")
    tool("heif-enc", "-q", "100", "deep.png", "-o", "deep.heic")
    tool("ffmpeg", "-i", "deep.png", "-pix_fmt", "yuv444p10", "-crf", "0", "-cpu-used", "8", "deep.avif")
    for name in "deep.heic", "deep.avif":
        [deep] = frames_of(name, depth="keep")
        assert distance(deep / 257, pillow_frames("a.png", "RGB")[0]) <= 4, name
        assert distance(frames_of(name), [deep >> 8]) == 0


@pytest.mark.parametrize(("transfer", "number"), [("smpte2084", 16), ("arib-std-b67", 18)])
def test_hdr_looks_as_it_does_in_a_video(tmp_path, transfer, number):
    picture = in_mode("RGB").resize((64, 64))
    picture.save("a.png")
    tags = ["-colorspace", "bt2020nc", "-color_primaries", "bt2020", "-color_trc", transfer]
    # From version 7 on, ffmpeg writes the frames' tags.
    filters = f"scale=out_color_matrix=bt2020,setparams=color_primaries=bt2020:color_trc={transfer}"
    tags += ["-vf", filters, "-pix_fmt", "yuv444p10"]
    tool("ffmpeg", "-i", "a.png", *tags, "-c:v", "ffv1", "a.mkv")
    tool("ffmpeg", "-i", "a.png", *tags, "-crf", "0", "-cpu-used", "8", "deep.avif")
    colors = b"nclx" + struct.pack(">3HB", 9, number, 6, 0x80)
    write("a.heic", tiled_heic(tmp_path, picture, (64, 64), 0, colors))
    picture.putalpha(alpha := scene().getchannel("A").resize((64, 64)))
    picture.save("clear.avif", quality=100, speed=10)
    write("clear.avif", re.sub(b"nclx.{7}", colors, read("clear.avif"), flags=re.DOTALL))
    [video], [stored] = frames_of("a.mkv"), frames_of("a.png")
    assert np.abs(video.astype(int) - stored).mean() > 15
    for name in "deep.avif", "clear.avif", "a.heic":
        assert np.abs(frames_of(name)[0].astype(int) - video).mean() < 4, name
        assert distance(frames_of(name, tone_map=False)[0], stored) <= 8, name
    assert distance(frames_of("deep.avif", depth="keep")[0] >> 8, stored) <= 4
    assert distance(frames_of("clear.avif", alpha="keep")[0][..., 3], alpha) <= 1


@pytest.mark.parametrize("extension", ["webp", "avif"])
def test_an_input_that_is_declared_as_yuv_takes_what_once_came_so(extension):
    in_mode("RGB").save(name := f"a.{extension}", quality=95)
    frame = sk.input("frame", sk.Type.image("i420"))
    [result] = sk.compile(frame, {"rgb": sk.convert_color(frame, to="rgb")}).stream(name, save={"rgb": "b.png"})
    assert np.abs(np.asarray(result["rgb"]).astype(int) - frames_of(name)[0]).mean() < 3


@pytest.mark.parametrize("extension", ["jpg", "png", "tif", "webp", "avif"])
def test_each_orientation(extension):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x112] = orientation
        in_mode("RGB").save(name := f"a.{extension}", exif=exif, **({"speed": 10} if extension == "avif" else {}))
        assert distance(frames_of(name), pillow_frames(name, "RGB")) <= 4, orientation
        assert frames_of(name, upright=False)[0].shape == (HEIGHT, WIDTH, 3)


def moving(mode):
    """Frames that differ in a part, so that writers store only that."""
    frames = [np.array(scene()) for _ in range(4)]
    for index, frame in enumerate(frames):
        frame[..., 3] = np.where(frame[..., 3] > 99, 255, 0)
        frame[5 * index : 5 * index + 9, 4 * index : 4 * index + 12] = [250, 40 * index, 0, 255]
    return [Image.fromarray(frame).convert(mode) for frame in frames]


def save_all(name, frames, **options):
    frames[0].save(name, save_all=True, append_images=frames[1:], **options)
    return name


ANIMATIONS = [("gif", {"disposal": disposal}) for disposal in (0, 1, 2, 3, [1, 3, 2, 1])]
ANIMATIONS += [("png", {"disposal": way // 2, "blend": way % 2}) for way in range(5)]
ANIMATIONS += [("webp", {"lossless": True}), ("webp", {}), ("avif", {"speed": 10})]


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
@pytest.mark.parametrize(("extension", "options"), ANIMATIONS, ids=str)
def test_an_animation_gives_each_frame_at_its_time(extension, options, mode):
    name = save_all(f"a.{extension}", moving(mode), duration=[100, 200, 50, 100], **options)
    ours = [as_rgba(frame) for frame in frames_of(name, alpha="keep")]
    assert distance(ours, pillow_frames(name)) <= (3 if extension == "avif" else 0)
    assert [result.time for result in results_of(name)] == [0, 0.1, 0.3, 0.35]


def test_an_animated_png_that_blends_and_then_undoes_its_frames():
    # Pillow does not undo a frame that it has blended.
    first, second, third = (scene(seed).rotate(90 * seed) for seed in range(3))
    name = save_all("a.png", [first, second, third], disposal=[0, 2, 0], blend=1)
    wanted = [first, Image.alpha_composite(first, second), Image.alpha_composite(first, third)]
    assert distance(frames_of(name, alpha="keep"), wanted) <= 1


def test_an_animated_png_with_a_poster_or_a_palette_or_in_gray():
    assert distance(frames_of(save_all("a.png", moving("L"))), moving("L")) == 0
    save_all("a.png", moving("RGB"), default_image=True, duration=100)
    assert distance(frames_of("a.png"), pillow_frames("a.png", "RGB")) == 0
    first = moving("RGB")[0].quantize(16)
    save_all("b.png", [first, first.rotate(180)])
    assert distance(frames_of("b.png"), pillow_frames("b.png", "RGB")) == 0


def test_frames_of_an_animation_are_chosen_by_time():
    name = save_all("a.gif", moving("RGB"), duration=[100, 200, 50, 100])
    for options, chosen in [({"start": 0.1, "end": 0.35}, [1, 2]), ({"sample_rate": 4}, [0, 2]), ({"frames": 1}, [0])]:
        assert [result.frame for result in results_of(name, **options)] == chosen
        assert distance(frames_of(name, **options), np.array(frames_of(name))[chosen]) == 0
    with pytest.raises(sk.Error, match="no frame from 2 s on"):
        frames_of(name, start=2)


@pytest.mark.parametrize("name", ["a.tif", "a.mpo"])
def test_pages(name):
    save_all(name, [in_mode("RGB"), in_mode("L").resize((20, 30)), in_mode("RGB", 2)])
    for ours, theirs in zip(frames_of(name), pillow_frames(name), strict=True):
        assert distance(as_rgba(ours), theirs) <= 4
    assert len(frames_of(name, frames=2)) == 2
    with pytest.raises(sk.UsageError, match="3 pages have no times"):
        frames_of(name, start=1)


def test_pages_and_animations_can_be_saved_as_video():
    for name in save_all("a.tif", moving("RGB"), big_tiff=True), save_all("a.webp", moving("RGB"), duration=100):
        assert run(name, "--save", "frame=a.mp4").returncode == 0
        assert len(frames_of("a.mp4")) == 4


def test_previews_and_gain_maps_are_no_pages():
    save_all("a.jpg", [in_mode("RGB"), in_mode("L").resize((25, 18))], format="MPO")
    save_all("a.tif", [in_mode("RGB"), in_mode("RGB").resize((25, 18))])
    tool("tiffset", "-d", "1", "-s", "254", "1", "a.tif")
    assert [len(frames_of(name)) for name in ("a.jpg", "a.tif")] == [1, 1]


def test_in_a_folder_each_file_gives_its_first():
    os.mkdir("in")
    names = [
        save_all(f"in/a.{extension}", moving("RGB")[:3]) for extension in ("avif", "gif", "mpo", "png", "tif", "webp")
    ]
    assert distance(frames_of("in"), [frames_of(name)[0] for name in names]) == 0


def test_alpha_is_dropped_laid_on_white_or_kept():
    for mode in "RGBA", "LA":
        in_mode(mode).save("a.png")
        rgba = in_mode(mode).convert("RGBA")
        on_white = Image.alpha_composite(Image.new("RGBA", rgba.size, "white"), rgba)
        assert distance(frames_of("a.png", alpha="white")[0], on_white.convert(mode[:-1])) == 0
        assert run("a.png", "--alpha", "keep", "--save", "frame=b.png").returncode == 0
        assert distance(pillow_frames("b.png")[0], rgba) == 0


def test_sixteen_bits_are_saved_as_they_came():
    write("a.tif", tiff(deep := noise(4, dtype=np.uint16), 2, {338: [2]}))
    assert run("a.tif", "--depth", "keep", "--alpha", "keep", "--save", "frame=a.png").returncode == 0
    assert distance(frames_of("a.png", depth="keep", alpha="keep")[0], deep) == 0
    assert distance(pillow_frames("a.png")[0], deep >> 8) == 0


def test_kept_fractions_are_not_drawn_black():
    x = sk.input("x")
    drawn = sk.compile(x, {"x": sk.draw_text(x, text=" ")}, backends=["opencv"])
    for white in 1, 255:
        name = write("a.tif", tiff((noise(3) * (white / 255)).astype("f4"), 2))
        [result] = drawn.stream(sk.Source(name, depth="keep"))
        assert np.median(np.abs(np.asarray(result["x"])[..., ::-1].astype(int) - noise(3))) == 0


def test_a_run_says_once_what_it_has_dropped():
    os.mkdir("in")
    for index in range(3):
        in_mode("I;16").save(f"in/deep{index}.png")
        in_mode("RGBA").save(f"in/clear{index}.png")
    Image.fromarray(noise().astype(np.uint16) * 257).save("shallow.png")
    in_mode("RGB").convert("RGBA").save("opaque.png")

    def notes(*arguments):
        done = run(*arguments, "--results", "-")
        assert done.returncode == 0
        return done.stderr.count(b"--depth keep"), done.stderr.count(b"--alpha keep")

    assert notes("in") == notes(*(f"in/{name}" for name in os.listdir("in"))) == (1, 1)
    assert notes("in", "--depth", "keep", "--alpha", "white") == notes("shallow.png", "opaque.png") == (0, 0)


SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def profile_in(name):
    with Image.open(name) as image:
        return image.info.get("icc_profile")


@pytest.mark.parametrize("extension", ["jpg", "png", "tif", "webp", "avif"])
def test_a_saved_picture_or_crop_keeps_its_profile(extension):
    in_mode("RGB").save(name := f"a.{extension}", icc_profile=SRGB)
    steps = {
        "boxes": {"op": "constant", "value": [[2, 2, 20, 20]]},
        "found": {"op": "to_regions", "in": "boxes"},
        "crops": {"op": "crop_each", "in": "frame", "regions": "found"},
        "gray": {"op": "convert_color", "in": "frame", "to": "gray"},
    }
    write(
        "q.yaml",
        json.dumps({"skerry": 1, "inputs": ["frame"], "steps": steps, "outputs": ["frame", "crops", "gray"]}).encode(),
    )
    saves = ["--save=frame=b.jpg", "--save=crops={index}.png", "--save=gray=gray.jpg"]
    done = run(name, *saves, pipeline="q.yaml")
    assert done.returncode == 0, done.stderr
    assert [profile_in(saved) for saved in ("b.jpg", "0.png", "gray.jpg")] == [SRGB, SRGB, None]


def test_a_profile_for_ink_is_not_saved_with_rgb():
    in_mode("CMYK").save("a.jpg", icc_profile=SRGB[:16] + b"CMYK" + SRGB[20:])
    assert run("a.jpg", "--save", "frame=b.jpg").returncode == 0
    assert profile_in("b.jpg") is None


@pytest.mark.parametrize("saved", ["b.jpg", "b.png"])
def test_a_picture_that_was_not_turned_is_saved_with_its_orientation(saved):
    exif = Image.Exif()
    exif[0x112] = 7
    in_mode("RGB").save("a.png", exif=exif)
    for flags, size in (["--no-upright"], (WIDTH, HEIGHT)), ([], (HEIGHT, WIDTH)):
        assert run("a.png", *flags, "--save", f"frame={saved}", "--quality", "100").returncode == 0
        with Image.open(saved) as image:
            assert image.size == size
            assert distance(ImageOps.exif_transpose(image), pillow_frames("a.png", "RGB")[0]) <= 4


def samples():
    """A file of each format, and the animations."""
    for extension in "jpg", "png", "tif", "webp", "avif", "jp2", "bmp", "gif", "ppm", "qoi", "sgi":
        in_mode("RGB").save(f"still.{extension}")
        yield f"still.{extension}"
    for name, mode, options in [
        ("progressive.jpg", "RGB", {"progressive": True}),
        ("palette.tif", "P", {"compression": "tiff_lzw"}),
        ("big.tif", "RGB", {"big_tiff": True}),
        ("tiled.j2k", "RGB", {"tile_size": (32, 32)}),
        ("depth.pfm", "F", {}),
    ]:
        in_mode(mode).save(name, **options)
        yield name
    tool("heif-enc", "still.png", "-o", "still.heic")
    yield "still.heic"
    for extension in "gif", "png", "webp", "avif", "tif":
        yield save_all(f"moving.{extension}", moving("RGB"), duration=100)


def test_a_cut_file_is_an_error_unless_nothing_is_lost():
    chance = random.Random(0)
    wrong = []
    for name in [*samples(), save_all("moving.mpo", moving("RGB")[:3])]:
        data, whole = read(name), frames_of(name)
        for size in [*chance.sample(range(1, len(data)), 12), len(data) - 20, len(data) - 3]:
            try:
                frames = frames_of(write(f"cut {name}", data[:size]))
            except sk.Error as error:
                if size > 64 and "damaged" not in str(error):
                    wrong.append(str(error))
            else:
                if not np.array_equal(frames, whole):
                    wrong.append(f"{name} at {size} of {len(data)}")
    assert not wrong


def test_zeros_in_a_png_are_an_error():
    chance = random.Random(0)
    for name in save_all("a.png", moving("RGB")), save_all("b.png", moving("RGB")[:1]):
        data = read(name)
        for start in chance.sample(range(8, len(data) - 80), 20):
            with pytest.raises(sk.Error, match="damaged"):
                frames_of(write("c.png", data[:start] + bytes(64) + data[start + 64 :]))


def test_a_frame_or_a_strip_that_is_lost_to_zeros_is_an_error():
    data = read(save_all("a.webp", moving("RGB"), lossless=True))
    start = data.rindex(b"ANMF")
    for name, broken in ("b.webp", data[:start].ljust(len(data), b"\0")), ("b.tif", tiff(noise(3), 2, {273: [0]})):
        with pytest.raises(sk.Error, match="damaged"):
            frames_of(write(name, broken))
    assert not frames_of(write("sparse.tif", tiff(noise(3), 2, {273: [0, 8], 278: [20], 279: [0, 2550]})))[0][:20].any()


@pytest.mark.parametrize("layout", ["-L", "-B", "-8"])
def test_zeros_over_a_tiffs_link_to_its_next_page_are_an_error(layout):
    tool("tiffcp", layout, save_all("a.tif", moving("L"), dpi=(72, 72)), "b.tif")
    assert len(frames_of("b.tif")) == 4
    with Image.open("b.tif") as image:
        following = image.tag_v2.next.to_bytes(8 if layout == "-8" else 4, "big" if layout == "-B" else "little")
        link = read("b.tif").index(following, image.tag_v2.offset)
    start = link - (20 if layout == "-8" else 12)
    with pytest.raises(sk.Error, match="the pages after 1 are lost"):
        frames_of(write("c.tif", read("b.tif")[:start] + bytes(512) + read("b.tif")[start + 512 :]))


def test_a_jpeg_2000_that_is_cut_between_tiles_is_an_error_whatever_its_metadata():
    in_mode("RGB").save("a.jp2", tile_size=(32, 32), comment=b"a thumbnail ends so: \xff\xd9")
    for tile in re.finditer(b"\xff\x90\0\n", read("a.jp2")):
        with pytest.raises(sk.Error, match="damaged"):
            frames_of(write("b.jp2", read("a.jp2")[: tile.start()]))


def test_a_cameras_jpegs_are_a_video_under_any_name():
    in_mode("RGB").save("a.jpg")
    for name in "camera", "camera.dump":
        assert len(frames_of(write(name, read("a.jpg") * 6))) == 6
    assert results_of(write("photo", read("a.jpg")))[0]["x"].color == "i420"


def through_pipe(data, **options):
    os.mkfifo(pipe := f"pipe{len(os.listdir())}")
    writer = threading.Thread(target=write, args=(pipe, data), daemon=True)
    writer.start()
    return frames_of(pipe, **options)


def test_a_picture_is_the_same_from_a_pipe_or_a_server():
    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Quiet) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            for name in samples():
                assert distance(through_pipe(read(name)), frames_of(name)) == 0, name
                assert distance(frames_of(f"http://127.0.0.1:{server.server_port}/{name}"), frames_of(name)) == 0, name
        finally:
            server.shutdown()


@pytest.mark.parametrize("extension", ["jpg", "png", "webp", "bmp", "ppm", "jp2"])
def test_a_pipe_may_hold_one_picture_after_another(extension):
    names = [f"{index}.{extension}" for index in range(3)]
    for index, name in enumerate(names):
        in_mode("RGB", index).resize((160, 120)).save(name)
    assert distance(through_pipe(b"".join(map(read, names))), [frames_of(name)[0] for name in names]) == 0


def test_standard_input_may_be_a_file():
    in_mode("I;16").save("a.tif")
    with open("a.tif", "rb") as file:
        assert run("-", "--depth", "keep", "--save", "frame=a.npy", stdin=file).returncode == 0
    assert distance(np.load("a.npy"), [in_mode("I;16")]) == 0


def claiming(side):
    """Small files whose headers say that they have so many pixels a side."""

    def changed(extension, marker, offset, code, mode="RGB", **options):
        in_mode(mode).save(file := io.BytesIO(), Image.registered_extensions()[f".{extension}"], **options)
        data = bytearray(file.getvalue())
        struct.pack_into(code, data, data.index(marker) + offset, side, side)
        return write(f"{side}.{extension}", data)

    yield changed("jpg", b"\xff\xc2", 5, ">2H", progressive=True)
    yield changed("gif", b"GIF", 6, "<2H")
    yield changed("bmp", b"BM", 18, "<2I")
    yield changed("avif", b"ispe", 8, ">2I")
    data = bytearray(read(changed("j2k", b"\xff\x51", 6, ">2I", no_jp2=True)))
    struct.pack_into(">2I", data, data.index(b"\xff\x51") + 22, side, side)
    yield write(f"{side}.j2k", data)
    header = png_chunk(b"IHDR", struct.pack(">2I2B3x", side, side, 16, 6))
    yield write(f"{side}.png", b"\x89PNG\r\n\x1a\n" + header + png_chunk(b"IDAT", bytes(9)))
    yield write(f"{side}.tif", tiff(noise(3), 2, {256: [side], 257: [side]}))
    yield write(f"{side} tile.tif", tiff(noise(3), 2, {322: [side], 323: [side]}))
    yield write(f"{side}.pfm", b"PF\n%d %d\n-1\n" % (side, side))
    data = read(save_all("a.webp", moving("RGB")))
    yield write(f"{side}.webp", data[:24] + (side - 1).to_bytes(3, "little") * 2 + data[30:])
    in_mode("RGB").resize((64, 64)).save("a.png")
    tool("heif-enc", "a.png", "-o", "a.heic")
    yield write(f"{side}.heic", read("a.heic").replace(struct.pack(">2I", 64, 64), struct.pack(">2I", side, side)))


def test_the_limit_on_pixels_holds_under_a_cap_on_memory():
    names = [*claiming(15_008), *claiming(60_000)]
    done = run(*names, "--threads", "2", "--results", "-", before=["prlimit", "--as=2048000000"])
    errors = {line["source"]: line["error"] for line in map(json.loads, done.stdout.splitlines())}
    assert (done.returncode, len(errors)) == (1, len(names))
    assert not [error for error in errors.values() if "limit of 210 million pixels" not in error]


def test_a_lack_of_memory_is_not_called_damage():
    # OpenJPEG takes four bytes for each sample of a tile before it reads any.
    in_mode("RGBA").save("a.j2k")
    data = bytearray(read("a.j2k"))
    for offset in 8, 24:
        struct.pack_into(">2I", data, offset, 14_000, 14_000)
    done = run(write("b.j2k", data), "--threads", "1", "--results", "-", before=["prlimit", "--as=1200000000"])
    assert b"out of memory" in done.stderr


def test_a_small_picture_cannot_claim_much_memory(tmp_path):
    in_mode("RGB").save("a.png")
    text = png_chunk(b"zTXt", b"Comment\0\0" + zlib.compress(b" " * 7_000_000))
    write("texts.png", read("a.png")[:33] + 150 * text + read("a.png")[33:])
    write("tiles.tif", tiff(noise(4).astype("f8"), 2, {273: [0], 279: [0], 322: [8192], 323: [8192]}))
    # Its 5,000 channels lie in 37 x 50 tiles.
    sizes = struct.pack(">2H8IH", 38 + 15_000, 0, WIDTH, HEIGHT, 0, 0, 1, 1, 0, 0, 5000) + b"\7\1\1" * 5000
    write("channels.j2k", b"\xff\x4f\xff\x51" + sizes)
    grid = tiled_heic(tmp_path, in_mode("RGB").resize((64, 64)), (60, 61), 0)
    write("grid.heic", grid.replace(struct.pack(">4x2H", 60, 61), struct.pack(">4x2H", 20_000, 20_000)))
    causes = {"texts.png": "", "tiles.tif": "claims tiles", "channels.j2k": "5000 channels", "grid.heic": "limit"}
    # A child inherits its parent's peak, so a small process starts it.
    peak = "import os, sys; print(os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)[2].ru_maxrss)"
    assert int(run(*causes, "--results", "a.jsonl", before=[sys.executable, "-c", peak]).stdout) < 500_000
    errors = {line["source"]: line.get("error", "") for line in map(json.loads, read("a.jsonl").splitlines())}
    assert not errors["texts.png"]
    assert not [errors[name] for name, cause in causes.items() if cause not in errors[name]]


def test_a_library_is_loaded_only_for_a_picture_that_needs_it():
    def loaded_by_skerry(source):
        said = run(source, "--frames", "1", "--results", "-", env={**os.environ, "LD_DEBUG": "files"}).stderr.decode()
        names = re.findall(r"file=lib(\w+)\.so\S* \[0\];  (?:needed|dynamically loaded) by \S*libskerry", said)
        assert "avformat" in names
        return set(names) & {"jpeg", "png16", "tiff", "webpdemux", "avif", "heif", "openjp2", "gif", "exif", "lcms2"}

    in_mode("RGB").save("a.tif")
    assert (loaded_by_skerry(CLIP), loaded_by_skerry("a.tif")) == (set(), {"tiff"})
