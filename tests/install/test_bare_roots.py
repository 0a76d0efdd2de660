"""The portable wheel and archive, on minimal systems that have a Python and nothing else; see `./dev wheel --check`."""

import json
import os
import re
import shutil
import ssl
import subprocess
import threading
import urllib.request
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from commands import CLIP, DEMO, FACE_MESH, ROOT, portable, run, unpack_archive, write_minus_pipeline
from PIL import Image

SHELL = ["bash", "-ec", f'cd "{ROOT}"; deps=$PWD/.deps; . scripts/install.sh; . scripts/bare_root.sh; "$@"', "bash"]
PIP = [f"{name}={value}" for name, value in os.environ.items() if name == "PIP_INDEX_URL" or "proxy" in name.lower()]


class Root:
    """Commands run in its /job, which the tests see as `job`."""

    def __init__(self, folder):
        self.folder, self.job = folder, folder / "job"

    def command(self, *words):
        settings = "PIP_CERT=/etc/ssl/certs/ca-certificates.crt", "PATH=/job/env/bin:/usr/sbin:/usr/bin:/sbin:/bin"
        return [*SHELL, "in_root", self.folder, "env", "--chdir=/job", *settings, *PIP, *words]

    def run(self, *words):
        return run(*self.command(*words), stdin=subprocess.DEVNULL, timeout=600).stdout


def install_python(root, suite):
    root.run("apt-get", "update")
    apt = "apt-get", "install", "--yes", "--no-install-recommends", "ca-certificates"
    if suite == "trixie":
        root.run(*apt, "python3-venv")
        return "python3"
    # Debian 11's own is 3.9. The C++ libraries that come with this one would hide those of the system.
    root.run(*apt)
    python = root.job / "python"
    channel = "--override-channels", "--channel", "conda-forge"
    run(
        "micromamba",
        "create",
        "-y",
        "--always-copy",
        *channel,
        "-p",
        python,
        "--relocate-prefix",
        "/job/python",
        "python=3.12",
    )
    for library in [*python.glob("lib/libstdc++*"), *python.glob("lib/libgcc_s*")]:
        library.unlink()
    return "/job/python/bin/python"


@pytest.fixture(scope="module", params=["bullseye", "trixie"])
def root(request, tmp_path_factory):
    root = Root(tmp_path_factory.mktemp(request.param))
    run(*SHELL, "make_bare_root", request.param, root.folder)
    run(*SHELL, "as_root", "install", "-d", "-o", str(os.getuid()), root.job)
    root.run(install_python(root, request.param), "-m", "venv", "env")
    wheel = portable("skerry-*manylinux*.whl")
    shutil.copy(wheel, root.job)
    root.run("pip", "install", f"./{wheel.name}[onnxruntime]")
    yield root
    run(*SHELL, "as_root", "rm", "-rf", "--one-file-system", root.folder)


def lines_of(text):
    return [json.loads(line)["outputs"] for line in text.splitlines()]


def test_the_system_has_no_toolchain_and_no_codecs(root):
    files = {
        path.name for folder in ("bin", "lib/x86_64-linux-gnu") for path in (root.folder / "usr" / folder).iterdir()
    }
    assert {"dpkg", "libstdc++.so.6"} <= files
    assert not [name for name in files if re.match(r"(ld|cc|gcc|as)$|lib(avcodec|opencv|heif|jpeg|curl)", name)]


def test_the_demo_saves_h264(root):
    root.run("skerry", "demo")
    lines = lines_of((root.job / "out/face_mesh.jsonl").read_text())
    assert [len(line["mesh"][0]["points"]) for line in lines] == [468] * 120
    entries = "-count_frames", "-show_entries", "stream=codec_name,nb_read_frames", "-of", "csv=p=0"
    assert run("ffprobe", "-v", "error", *entries, root.job / "out/face_mesh.mp4").stdout.split() == ["h264,120"]


def test_a_new_pipeline_is_fused(root):
    picture = np.random.default_rng(1).integers(0, 256, (40, 60), np.uint8)
    Image.fromarray(picture).save(root.job / "noise.png")
    steps = {
        "flipped": {"op": "flip", "in": "frame", "direction": "horizontal"},
        "out": {"expr": "max(flipped, 90)"},
    }
    (root.job / "new.yaml").write_text(
        json.dumps({"skerry": 1, "inputs": ["frame"], "steps": steps, "outputs": ["out"]})
    )
    root.run("skerry", "run", "new.yaml", "noise.png", "--backends", "halide", "--save", "out=new.png")
    assert (np.array(Image.open(root.job / "new.png")) == np.maximum(picture[:, ::-1], 90)).all()


@pytest.mark.parametrize("engine", ["openvino", "onnxruntime"])
def test_a_model_runs(root, engine):
    pipeline = write_minus_pipeline(root.job, engine)
    assert lines_of(root.run("skerry", "run", pipeline.name, "--results", "-")) == [{"y": [-1, -2]}]


def test_a_heic_photo_is_read(root):
    photo = Image.merge("RGB", [Image.linear_gradient("L"), Image.radial_gradient("L"), Image.new("L", (256, 256), 60)])
    photo.save(root.job / "photo.png")
    run("heif-enc", "-q", "90", "photo.png", "-o", "photo.heic", cwd=root.job)
    (root.job / "copy.yaml").write_text("skerry: 1\ninputs: [frame]\noutputs: [frame]\n")
    root.run("skerry", "run", "copy.yaml", "photo.heic", "--save", "frame=read.png")
    assert np.abs(np.array(Image.open(root.job / "read.png"), int) - np.array(photo)).mean() < 2


def copy_face_mesh(root):
    for file in [CLIP, *DEMO.glob("*.tflite")]:
        shutil.copy(file, root.job)
    (root.job / "mesh.yaml").write_text(FACE_MESH.read_text().replace("../../.deps/demo/", ""))


def test_it_serves(root):
    copy_face_mesh(root)
    run("ffmpeg", "-v", "error", "-y", "-i", CLIP, "-frames:v", "1", "face.jpg", cwd=root.job)
    # The server ends with the shell, and the shell with its input.
    command = root.command("sh", "-c", "skerry serve mesh.yaml --port 0 2>&1 & read end")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        address = next(found for line in server.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))[0]
        local = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert b"<html" in local.open(address, timeout=60).read()
        request = urllib.request.Request(
            f"{address}/v1/run", (root.job / "face.jpg").read_bytes(), {"Content-Type": "image/jpeg"}
        )
        assert len(json.load(local.open(request, timeout=60))["outputs"]["mesh"][0]["points"]) == 468


def test_https_is_verified_by_the_systems_authorities(root, tmp_path):
    copy_face_mesh(root)
    key, certificate = tmp_path / "key.pem", root.job / "local.crt"
    names = "-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1"
    run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *names, "-keyout", key, "-out", certificate)
    run("ffmpeg", "-v", "error", "-i", CLIP, "-frames:v", "3", tmp_path / "clip.ts")
    posted = []

    class Handler(SimpleHTTPRequestHandler):
        def do_POST(self):
            posted.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(204)
            self.end_headers()

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"https://127.0.0.1:{server.server_port}"
        command = "skerry", "run", "mesh.yaml", f"{address}/clip.ts", "--ffmpeg", "tls_verify=1"
        assert b"certificate" in subprocess.run(root.command(*command), capture_output=True).stderr
        root.run("sh", "-c", "cp local.crt /usr/local/share/ca-certificates && update-ca-certificates")
        root.run(*command, "--results", f"{address}/hook")
        server.shutdown()
    assert b"".join(posted).count(b'"mesh"') == 3


def test_the_archive_runs_a_bundle(root):
    copy_face_mesh(root)
    unpack_archive(root.job / "archive")
    root.run("archive/bin/skerry", "build", "mesh.yaml", CLIP.name, "-o", "mesh.skerry")
    lines = lines_of(root.run("archive/bin/skerry-runtime", "run", "mesh.skerry", CLIP.name, "--results", "-"))
    assert [len(line["mesh"][0]["points"]) for line in lines] == [468] * 120
