"""How the program starts, reloads and ends."""

import contextlib
import json
import signal
import socket

import pytest
from conftest import PATIENCE, PIPELINE, Server, eventually, write_sources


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
