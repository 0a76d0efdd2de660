"""Skerry as a C++ user gets it: from CPack's archive, unpacked somewhere else, and through FetchContent."""

import json
import os
import re
import subprocess

import pytest
from commands import BUILD, CLIP, DEMO, HAS_ONNXRUNTIME, ROOT, libraries_started, run, write_minus_pipeline
from PIL import Image

CONFIGURE = ["cmake", "-GNinja", "-S", ROOT / "tests/install/project", f"-DEXAMPLES={ROOT / 'examples'}"]


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    # Compressing it would take most of this test's time.
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "TAR", "-B", folder)
    run("tar", "xf", *folder.glob("*.tar"), cwd=folder)
    [program] = folder.glob("skerry-*/bin/skerry")
    yield program.parent.parent.rename(folder / "moved here")
    run("rm", "-r", folder)


def strays(libraries, tree):
    return [path for path in libraries if not path.is_relative_to(tree) and not path.is_relative_to("/usr")]


def test_a_project_builds_against_it_and_runs_without_the_checkout(tree, tmp_path):
    run(*CONFIGURE, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={tree}")
    run("cmake", "--build", tmp_path)
    printed, libraries = libraries_started(tmp_path / "face_mesh", DEMO, CLIP, tmp_path / "out.mp4")
    assert printed.count("the tip of a nose") == 120
    assert tree / "lib/skerry/libopenvino_intel_cpu_plugin.so" in libraries
    assert not strays(libraries, tree)
    assert "How fast" in run(tree / "bin/skerry", "ops", "--plugin", tmp_path / "libexposure.so", "exposure").stdout


@pytest.mark.skipif(not HAS_ONNXRUNTIME, reason="this build has no ONNX Runtime")
def test_the_program_finds_its_own_onnx_runtime(tree, tmp_path):
    printed, libraries = libraries_started(tree / "bin/skerry", "run", write_minus_pipeline(tmp_path), "--results", "-")
    assert json.loads(printed)["outputs"] == {"y": [-1, -2]}
    assert any(path.name.startswith("libonnxruntime") for path in libraries)
    assert not strays(libraries, tree)


def test_the_runtime_starts_without_halide(tree):
    _, libraries = libraries_started(tree / "bin/skerry-runtime", "--version")
    assert "libHalide.so" not in {path.name for path in libraries}
    assert not strays(libraries, tree)


def test_the_runtime_reads_and_saves_pictures(tree, tmp_path):
    (tmp_path / "p.yaml").write_text("skerry: 1\ninputs: [frame]\noutputs: [frame]\n")
    Image.new("RGB", (8, 8), "teal").save(tmp_path / "a.tif")
    run(tree / "bin/skerry", "build", "p.yaml", "a.tif", "-o", "p.skerry", cwd=tmp_path)
    run(tree / "bin/skerry-runtime", "run", "p.skerry", "a.tif", "--save", "frame=a.png", cwd=tmp_path)
    assert Image.open(tmp_path / "a.png").getpixel((0, 0)) == (0, 128, 128)


def test_the_config_names_no_folder_of_the_build(tree):
    configs = list(tree.glob("lib/cmake/skerry/*"))
    assert configs
    for config in configs:
        assert not re.search(r'"/(?!"|usr/)', config.read_text()), config


def test_headers_include_only_the_dependency_that_they_are_named_for(tree):
    found = {
        header.name
        for header in (tree / "include").rglob("*.hpp")
        if re.search(r'#include (?!"skerry/|<[a-z_]+>)', header.read_text())
    }
    assert found == {"halide.hpp", "opencv.hpp", "openvino.hpp"}


@pytest.mark.parametrize("library", ["libskerry.so", "libskerry_runtime.so"])
def test_only_what_the_headers_declare_is_exported(tree, library):
    declared = set(re.findall(r"\w+", "".join(header.read_text() for header in (tree / "include").rglob("*.hpp"))))
    mangled = run("nm", "-D", "--defined-only", "--just-symbols", tree / "lib" / library).stdout
    symbols = run("c++filt", "--no-params", input=mangled).stdout.splitlines()
    assert len(symbols) > 200
    for symbol in symbols:
        name = re.match(r"(?:(?:typeinfo|typeinfo name|vtable) for )?(skerry::[\w:~]+)", symbol)
        assert name and set(re.findall(r"\w+", name[1])) <= declared and "Impl::" not in name[1], symbol


def test_fetch_content_adds_the_libraries_and_no_tests(tmp_path):
    # The sources are those of this build, so only what differs is checked: that it configures as a part of a project.
    run(*CONFIGURE, "-B", tmp_path, f"-DFETCHCONTENT_SOURCE_DIR_SKERRY={ROOT}")
    commands = run("ninja", "-C", tmp_path, "-t", "commands", "all").stdout
    [ours] = [line for line in commands.splitlines() if line.endswith("src/core/graph.cpp")]
    assert " -O2 " in ours
    assert "gmock" not in commands and "nanobind" not in commands
    [users] = [line for line in commands.splitlines() if line.endswith("face_mesh.cpp")]
    assert re.findall(r" -(?:I|isystem |W|O|fvisibility)\S*", users) == [f" -I{ROOT / 'include'}"]


def configure_skerry(folder, *options, **environment):
    """Gives CMake's status, and its messages as one line."""
    command = [*CONFIGURE, "-B", folder / "build", f"-DFETCHCONTENT_SOURCE_DIR_SKERRY={ROOT}", *options]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    return done.returncode, " ".join(done.stderr.split())


def test_an_old_ffmpeg_is_refused_until_it_is_replaced(tmp_path):
    (tmp_path / "libavformat.pc").write_text("Name: libavformat\nDescription: FFmpeg 4.4\nVersion: 58.76.100\n")
    status, said = configure_skerry(tmp_path, PKG_CONFIG_PATH=str(tmp_path))
    assert status != 0
    assert "needs libavformat 59.27 or later, and found 58.76.100. Install FFmpeg 5.1" in said
    assert "wheel" in said
    status, said = configure_skerry(tmp_path)
    assert status == 0, said


@pytest.mark.parametrize(
    ("option", "file", "text", "expected"),
    [
        (
            "OPENCV_INCLUDE_DIR",
            "opencv2/core/version.hpp",
            "#define CV_VERSION_MAJOR    4\n#define CV_VERSION_MINOR    5\n",
            "needs OpenCV 4.6 or later, and found 4.5.",
        ),
        ("PROTOZERO_INCLUDE_DIR", "unrelated.hpp", "", "needs protozero 1.7 or later, and found none."),
        ("fmt_DIR", "fmt-config.cmake", "set(fmt_VERSION 8.1.1)", "needs fmt 9.1 or later, and found 8.1.1."),
    ],
)
def test_an_old_or_missing_library_is_named(tmp_path, option, file, text, expected):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text(text)
    status, said = configure_skerry(tmp_path, f"-D{option}={tmp_path}")
    assert status != 0
    assert expected in said


def test_old_headers_of_onnx_runtime_leave_it_out_with_a_cure_for_pip(tmp_path):
    (tmp_path / "include").mkdir()
    (tmp_path / "include/onnxruntime_cxx_api.h").touch()
    (tmp_path / "include/onnxruntime_c_api.h").write_text("#define ORT_API_VERSION 21\n")
    status, said = configure_skerry(tmp_path, CMAKE_PREFIX_PATH=str(tmp_path))
    assert status == 0, said
    assert "no headers of ONNX Runtime 1.24 or later" in said
    assert "pip install" in said and "./dev" not in said
