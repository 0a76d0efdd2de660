"""How the program starts, reloads and ends."""

import contextlib
import csv
import json
import signal
import socket
import subprocess
import urllib.request

import pytest
from conftest import PATIENCE, PIPELINE, PROGRAM, Server, eventually, picture, write_sources


def refusal_of(folder, *arguments, **options):
    with contextlib.closing(Server(folder, "--results", "results.jsonl", *arguments, **options)) as server:
        status = server.process.wait(PATIENCE)
    assert not list(folder.glob("results*"))
    return status, server.messages


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_it_serves_on_after_its_files_and_ends_well(serve, clip, tmp_path, number):
    server = serve(clip, "absent.mp4", "--results", "results.jsonl", "--save", "view={source}.mkv", "--rate", 15)
    server.wait_for(str(clip), "ended")
    assert "absent.mp4" in server.wait_for("absent.mp4", "failed")["problem"]
    assert server.get("/healthz").status == 200
    assert server.stop(number) == 0
    lines = [json.loads(line) for line in (tmp_path / "results.jsonl").read_text().splitlines()]
    assert [line["frame"] for line in lines if "error" not in line] == list(range(0, 40, 2))
    assert (tmp_path / "square.mkv").exists()


def test_a_stop_leaves_every_file_whole(serve, camera, tmp_path):
    files = {"--results": "r.csv", "--summary": "summary.json", "--stats": "stats.json", "--trace": "trace.json"}
    server = serve(camera.url, "--save", "view=view.mp4", *(word for option in files.items() for word in option))
    server.wait_for(camera.url, frames=5)
    assert server.stop() == 0
    assert not list(tmp_path.glob("*.partial"))
    parsed = {file.stem: json.loads(file.read_text()) for file in tmp_path.glob("*.json")}
    assert parsed.keys() == {"summary", "stats", "trace"}
    frames = parsed["stats"]["frames"]
    assert len({row["frame"] for row in csv.DictReader((tmp_path / "r.csv").read_text().splitlines())}) == frames
    count = ["ffprobe", "-v", "error", "-count_frames", "-show_entries", "stream=nb_read_frames", "-of", "csv=p=0"]
    assert int(subprocess.check_output([*count, tmp_path / "view.mp4"])) == frames


def test_the_runtime_alone_serves_a_bundle(serve, clip, tmp_path):
    (tmp_path / "p.yaml").write_text(PIPELINE)
    (tmp_path / "photo.png").write_bytes(photo := picture(40, kind="PNG"))
    command = [PROGRAM, "build", "p.yaml", clip, "photo.png", "--backends", "opencv", "-o", "p.skb"]
    subprocess.run(command, cwd=tmp_path, check=True)
    server = serve(clip, pipeline=tmp_path / "p.skb", backends="", program=PROGRAM.with_name("skerry-runtime"))
    assert server.wait_for(str(clip), "ended")["frames"] == 40
    assert server.request("POST", "/v1/run", photo).json["outputs"]["things"][0]["box"] == [40, 48, 64, 72]


def test_an_output_that_failed_shows_in_the_exit_status(serve, camera):
    server = serve(camera.url, "--results", "/dev/full", "--save", "view=view.mkv")
    server.wait_for(camera.url, frames=5)
    assert server.stop() == 1
    assert "/dev/full" in server.messages


def test_it_waits_for_a_camera_unless_told_not_to(serve, camera):
    camera.stop()
    serve(camera.url, "--reconnect", "after_loss", "--timeout", 0.5).wait_for(camera.url, "failed")
    server = serve(camera.url, "--timeout", 0.5)
    eventually(lambda: server.wait_for(camera.url, "connecting")["problem"])
    camera.start()
    server.wait_for(camera.url, frames=1)


def test_a_port_that_is_taken(tmp_path, clip):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, messages = refusal_of(tmp_path, clip, "--port", taken.getsockname()[1])
    assert status == 1
    assert "choose another port" in messages


def test_another_loopback_address(serve):
    server = serve("--host", "127.0.0.2")
    assert server.url.startswith("http://127.0.0.2:")
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxy.open(f"{server.url}/v1/sources", timeout=PATIENCE) as reply:
        assert json.load(reply) == {"sources": []}


def test_it_starts_again_on_the_same_port(serve):
    first = serve("--host", "localhost")
    first.open("/healthz").read()
    assert first.stop() == 0
    assert serve("--port", first.port).get("/healthz").status == 200


@pytest.mark.parametrize(
    "arguments",
    [("--port", 65536), ("--max-body", 0), ("--idle-timeout", "nan"), ("--view", "nothing"), ("--host", "")],
)
def test_wrong_options(tmp_path, clip, arguments):
    status, messages = refusal_of(tmp_path, clip, *arguments)
    assert status == 2
    assert arguments[0].strip("-").split("-")[0] in messages


def test_a_token_that_no_client_could_send(tmp_path):
    status, messages = refusal_of(tmp_path, token="hunter2\n")
    assert status == 2
    assert "line break" in messages
    assert "hunter2" not in messages


@pytest.mark.parametrize("before", [signal.SIG_DFL, signal.SIG_IGN], ids=["plain", "nohup"])
def test_sighup_reads_both_files_again(serve, camera, tmp_path, before):
    own = signal.signal(signal.SIGHUP, before)
    server = serve(*write_sources(tmp_path, door=camera.url))
    signal.signal(signal.SIGHUP, own)
    write_sources(tmp_path, yard=camera.url)
    server.pipeline.write_text(PIPELINE.replace("op: track", "op: trick"))
    assert "trick" in server.reload()
    assert server.sources().keys() == {"door"}
    server.pipeline.write_text(PIPELINE)
    assert "reloaded" in server.reload()
    assert server.sources().keys() == {"yard"}
    assert server.metrics()['skerry_reloads_total{outcome="failed"}'] == 1
    assert server.stop() == 0


def test_a_sources_file_may_have_no_sources(serve, camera, tmp_path):
    arguments = write_sources(tmp_path)
    server = serve(*arguments)
    run = subprocess.run([PROGRAM, "run", server.pipeline, *arguments], capture_output=True, text=True, check=False)
    assert run.returncode == 2
    assert "sources.yaml: there are no sources" in run.stderr

    write_sources(tmp_path, door=camera.url)
    server.reload()
    for text, names in ("", {"door"}), ("sources:\n# door: rtsp://door.example\n", set()):
        (tmp_path / "sources.yaml").write_text(text)
        server.reload()
        assert server.sources().keys() == names
