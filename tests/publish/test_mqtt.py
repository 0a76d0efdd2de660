import json
import signal
import subprocess
import sys
import urllib.parse
import urllib.request

import numpy as np
import pytest
from conftest import CLIP, ROOT, camera, counts, delivery
from takers import OldBroker, eventually, frames_in, free_port, states_in

import skerry as sk


def test_a_real_models_lines_arrive_as_the_file_has_them(start, broker):
    messages = broker.subscribe()
    options = "--results=first.jsonl", "--results", broker.url("site/faces"), "--results=r.jsonl", "--omit=mesh"
    run = start(*options, "--frames=30", pipeline=ROOT / "examples/face_mesh/face_mesh.yaml").end()
    assert (run.status, run.counts) == (0, [(30, 0, 0)])
    assert f"wrote r.jsonl; delivered 30 lines to {broker.url('site/faces')}" in run.messages
    assert sorted(path.name for path in run.folder.iterdir()) == ["p.yaml", "r.jsonl"]
    eventually(lambda: len(messages) == 32)
    lines = (run.folder / "r.jsonl").read_bytes().splitlines()
    assert [(each.topic, each.payload) for each in messages] == [
        ("site/faces/status", b"online"),
        *(("site/faces", line) for line in lines),
        ("site/faces/status", b"offline"),
    ]
    assert {each.qos for each in messages} == {1}
    assert len(json.loads(lines[0])["outputs"]["faces"]) == 1 and b"mesh" not in lines[0]
    assert broker.retained("#") == b"offline"


def test_a_name_stays_one_level(start, broker, tmp_path):
    names = ["door", "a/b", "+", "#", "$SYS", "a%2Fb", "Tür 東", "tab\tbell\a", "status", "\uffff", "v1.2"]
    (tmp_path / "sources.yaml").write_text(json.dumps({"sources": dict.fromkeys(names, str(CLIP))}))
    odd_file = tmp_path / "caf\udce9+1.mp4"
    odd_file.symlink_to(CLIP)
    messages = broker.subscribe("site/+")
    options = "--frames=1", "--results", broker.url("site/{source}")
    assert start(*options, inputs=["--sources", tmp_path / "sources.yaml"]).end().status == 0
    assert start(*options, inputs=[odd_file]).end().status == 0
    eventually(lambda: len(states_in(messages)) == 4)
    topics = {each.topic: json.loads(each.payload)["source"] for each in messages if each.topic != "site/status"}
    assert topics.pop("site/caf%E9%2B1")
    assert sorted(topics.values()) == sorted(names)
    assert all(urllib.parse.unquote(topic) == f"site/{name}" for topic, name in topics.items())
    assert {"site/door", "site/Tür 東", "site/%24SYS", "site/%73tatus"} <= topics.keys()


def test_a_name_that_mqtt_cannot_hold_costs_only_its_own_lines(echo, broker):
    messages = broker.subscribe()
    feeds = [sk.Source([np.float32([1])], name=name) for name in ("x" * 70000, "nul\0")]
    with pytest.raises(sk.Error, match=r"missed 1 of 2 lines: .*topic too long"):
        list(echo.stream(*feeds, results=broker.url("{source}/y")))
    eventually(lambda: len(messages) == 3)
    assert [each.topic for each in messages] == ["skerry/status", "nul%00/y", "skerry/status"]


def test_the_last_will_tells_of_a_kill(start, broker):
    messages = broker.subscribe()
    run = start("--results", broker.url("t"), inputs=["-"])
    eventually(lambda: messages)
    assert broker.retained("t/status") == b"online"
    run.process.kill()
    eventually(lambda: states_in(messages) == ["online", "offline"])
    assert broker.retained("t/status") == b"offline"


def test_lines_wait_for_a_broker_that_is_killed_and_started_again(echo, broker, caplog):
    with echo.stream(camera(), results=broker.url("t")) as stream:
        eventually(lambda: next(stream) and delivery(stream)["delivered"] > 5)
        broker.close()
        eventually(lambda: next(stream) and delivery(stream)["waiting"] > 20 and delivery(stream)["problem"])
        broker.start()
        messages = broker.subscribe("t")
        eventually(lambda: next(stream) and delivery(stream)["waiting"] < 5)
        assert broker.retained("t/status") == b"online"
        last = next(stream).frame
    stats = stream.stats()
    assert counts(stats) == [(stats["frames"], 0, 0)] and not delivery(stream)["problem"]
    eventually(lambda: last in frames_in(messages))
    assert frames_in(messages) == sorted(frames_in(messages))
    assert len(caplog.messages) == 2 and "it is lost" in caplog.messages[0] and "it is back" in caplog.messages[1]


def test_a_frozen_broker_holds_up_no_camera_and_the_queue_is_bounded(echo, broker, caplog):
    messages = broker.subscribe("t")
    # A line is about 200 kB.
    stream = echo.stream(camera(size=22000, pause=0.001), results=broker.url("t"))
    eventually(lambda: next(stream) and delivery(stream)["delivered"] > 0)
    broker.process.send_signal(signal.SIGSTOP)
    while delivery(stream)["dropped"] < 50:
        last = next(stream).frame
        assert delivery(stream)["waiting"] < 100
    # So this came before the first timeout.
    assert not delivery(stream)["problem"]
    broker.process.send_signal(signal.SIGCONT)
    eventually(lambda: delivery(stream)["waiting"] == 0)
    with pytest.raises(sk.Error, match=r"missed \d+ of \d+ lines: it is too slow"):
        stream.close()
    [(delivered, dropped, waiting)] = counts(stream.stats())
    assert (delivered + dropped, waiting, stream.stats()["unwritten"]) == (stream.stats()["frames"], 0, 0)
    eventually(lambda: len(messages) == delivered)
    assert frames_in(messages)[-1] == last
    assert len(caplog.messages) == 1 and "its queue is full" in caplog.messages[0]


def test_a_login(start, new_broker, tmp_path):
    subprocess.run(["mosquitto_passwd", "-c", "-b", tmp_path / "users", "me", "hush@a/b:c"], check=True)
    broker = new_broker(f"password_file {tmp_path / 'users'}")
    logins = "me:hush@a%2Fb:c@", "me:hush@", ""
    runs = [start("--frames=3", "--results=r.jsonl", "--results", broker.url("t", login)) for login in logins]
    right, wrong, missing = (run.end() for run in runs)
    assert [(run.status, run.counts) for run in runs] == [(0, [(3, 0, 0)]), (1, [(0, 3, 0)]), (1, [(0, 3, 0)])]
    assert "missed 3 of 3 lines: the broker refuses the login; check the user and the password" in wrong.messages
    assert "delivered 0 of 3 lines" in wrong.messages and len(wrong.messages.splitlines()) == 3
    assert "write USER:PASSWORD@" in missing.messages
    assert "hush" not in right.text + wrong.text
    assert len((wrong.folder / "r.jsonl").read_text().splitlines()) == 3


def test_what_a_broker_refuses_is_not_called_delivered(start, new_broker, tmp_path):
    (tmp_path / "access").write_text("topic write open/#\n")
    guarded = new_broker(f"allow_anonymous true\nacl_file {tmp_path / 'access'}")
    small = new_broker(general="max_packet_size 90")
    run = start("--results", guarded.url("open"), "--results", guarded.url("shut"), "--results", small.url("t")).end()
    assert (run.status, run.counts) == (1, [(120, 0, 0), (0, 120, 0), (0, 120, 0)])
    assert "refuses a line (Not authorized)" in run.messages and "refuses the state at shut/status" in run.messages
    assert "too long for the broker" in run.messages and len(run.messages.splitlines()) == 6


def test_brokers_of_version_3(start, owned):
    brokers = [owned(OldBroker(reply)) for reply in (OldBroker.REFUSAL, None, OldBroker.ACCEPTANCE)]
    run = start(*(f"--results={old.url}" for old in brokers)).end()
    assert (run.status, run.counts, len(run.messages.splitlines())) == (0, [(120, 0, 0)] * 3, 1)
    assert [old.frames for old in brokers] == [list(range(120))] * 3


def test_the_applications_signal_handlers_stay(broker):
    code = f"""if True:
        import signal, numpy, skerry as sk
        signal.signal(signal.SIGPIPE, lambda *_: print("handled"))
        x = sk.input("x")
        list(sk.compile(x, x).stream([numpy.float32([1])], results={broker.url("t")!r}))
        signal.raise_signal(signal.SIGPIPE)
    """
    assert subprocess.check_output([sys.executable, "-c", code], timeout=120) == b"handled\n"


def test_a_server_publishes_through_a_reload_and_until_its_stop(start, broker):
    messages, port = broker.subscribe(), free_port()
    run = start(f"--port={port}", "--results", broker.url("t"), command="serve")
    eventually(lambda: len(frames_in(messages)) == 120)
    run.process.send_signal(signal.SIGHUP)
    assert any("reloaded" in line for line in run.process.stderr)

    def metrics():
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics", timeout=60) as answer:
            return answer.read().decode()

    eventually(lambda: f'"{broker.url("t")}",outcome="delivered"}} 120' in metrics())
    run.process.terminate()
    assert (run.end().status, run.counts) == (0, [(120, 0, 0)])
    eventually(lambda: states_in(messages) == ["online", "offline"])
