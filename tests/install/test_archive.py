"""The portable C++ archive, beside a host's own libraries and on the oldest ones; see `./dev wheel --check`."""

import json
import os
import shutil
import subprocess

import pytest
from commands import CLIP, DEMO, FACE_MESH, ROOT, run, unpack_archive, write_minus_pipeline
from PIL import Image

TOOLCHAIN = ROOT / ".deps/portable/toolchain"


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    folder = unpack_archive(tmp_path_factory.mktemp("archive"))
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SKERRY_CACHE_MB", "0")
    (tmp_path / "copy.yaml").write_text("skerry: 1\ninputs: [frame]\noutputs: [frame]\n")


def test_a_project_builds_against_it(tree):
    settings = f"-DEXAMPLES={ROOT / 'examples'}", f"-DCMAKE_PREFIX_PATH={tree}"
    run("cmake", "-GNinja", "-S", ROOT / "tests/install/project", "-B", ".", *settings)
    run("cmake", "--build", ".")
    assert run("./face_mesh", DEMO, CLIP, "out.mp4").stdout.count("the tip of a nose") == 120


def test_it_runs_on_glibc_2_28_and_the_libstdcxx_of_that_time(tree, tmp_path):
    [loader] = TOOLCHAIN.glob("*/sysroot/lib64/ld-2.28.so")
    skerry = loader, "--library-path", f"{loader.parent}:{TOOLCHAIN}/old/lib", tree / "bin/skerry", "run"
    lines = run(*skerry, FACE_MESH, CLIP, "--results", "-", "--save", "picture=out.mp4", timeout=120).stdout
    assert [len(json.loads(line)["outputs"]["mesh"][0]["points"]) for line in lines.splitlines()] == [468] * 120
    # A short run ends while its worker is busy, and so has to wait without a deadline.
    for _ in range(10):
        run(*skerry, write_minus_pipeline(tmp_path, "openvino"), timeout=120)


@pytest.mark.parametrize("file", ["av1.mkv", "photo.avif", "photo.webp"])
def test_it_keeps_to_its_own_codecs_in_a_host_with_the_systems_ffmpeg(tree, file):
    Image.new("RGB", (64, 48), "teal").save("photo.png")
    run("ffmpeg", "-v", "error", "-i", "photo.png", *(["-c:v", "libaom-av1"] if "av" in file else []), file)
    host = os.environ | {"LD_PRELOAD": "libavformat.so libavif.so"}
    saves = "--save", "frame=out.webm", "--save", "frame=out_{frame}.png"
    done = run(tree / "bin/skerry", "run", "copy.yaml", file, *saves, env=host)
    assert len(done.stderr.splitlines()) == 1
    [saved] = (name for name in os.listdir() if name.startswith("out_"))
    assert Image.open(saved).getpixel((9, 9)) == pytest.approx((0, 128, 128), abs=6)


@pytest.mark.parametrize("size", [(8, 8), (4112, 2304)])
def test_a_size_that_openh264_refuses_has_a_cure(tree, size):
    Image.new("RGB", size).save("photo.png")
    command = tree / "bin/skerry", "run", "copy.yaml", "photo.png", "--save", "frame=out.mp4"
    assert (
        "not {}x{}; resize it, or save .webm".format(*size)
        in subprocess.run(command, capture_output=True, text=True).stderr
    )
