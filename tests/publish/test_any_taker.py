"""What holds for brokers and webhooks alike."""

import dataclasses
import json
import os
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import camera, counts
from takers import OldBroker, eventually, free_port

import skerry as sk


def test_tls_is_verified(start, new_broker, new_hook, certificate):
    broker = new_broker(f"allow_anonymous true\ncertfile {certificate}\nkeyfile {certificate.with_suffix('.key')}")
    hook = new_hook(certificate=certificate)

    def to(host, **environment):
        urls = f"https://{host}:{hook.port}/", broker.url("t", scheme="mqtts", host=host)
        return start("--frames=3", *(f"--results={url}" for url in urls), **environment)

    trusted = to("localhost", SSL_CERT_FILE=certificate)
    refused = to("localhost"), to("127.0.0.1", SSL_CERT_FILE=certificate), to("localhost", SSL_CERT_FILE="absent.pem")
    assert (trusted.end().status, trusted.counts) == (0, [(3, 0, 0)] * 2)
    for run in refused:
        assert (run.end().status, run.counts) == (1, [(0, 3, 0)] * 2)
        assert all("set SSL_CERT_FILE" in each["problem"] for each in run.stats["deliveries"])
    assert len(hook.posts) == 3


def test_a_job_outlasts_dead_and_slow_takers_and_serves_those_that_recover(start, new_broker, new_hook, owned, echo):
    """One test, since each case takes the whole patience."""
    mute = owned(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
    closed = free_port()
    dead = [f"{scheme}://127.0.0.1:{port}/t" for scheme in ("mqtt", "mqtts", "http") for port in (mute, closed)]
    dead.append(new_hook(lambda _: 503).url)
    released = threading.Event()
    stalls_once = new_hook(lambda posts: released.wait(60) and None if len(posts) == 1 else 200)
    frozen = new_broker()
    frozen.process.send_signal(signal.SIGSTOP)
    lossy = start("--results=r.jsonl", *(f"--results={url}" for url in [*dead, new_hook().url]))
    ignores_version_5 = owned(OldBroker(b""))
    whole = start(*(f"--results={url}" for url in (stalls_once.url, frozen.url("t"), ignores_version_5.url)))
    slow = new_hook(lambda _: time.sleep(0.5) or 200)
    live = echo.stream(dataclasses.replace(camera(), frames=200), results=slow.url)
    with ThreadPoolExecutor() as pool:
        live_end = pool.submit(list, live)
        eventually(lambda: len(stalls_once.posts) > 1)
        frozen.process.send_signal(signal.SIGCONT)
        released.set()

    assert "it is too slow" in str(live_end.exception())
    assert counts(live.stats()) == [(len(slow.posts), live.stats()["frames"] - len(slow.posts), 0)]

    assert (whole.end().status, whole.counts) == (0, [(120, 0, 0)] * 3)
    assert stalls_once.frames() == [0, *range(120)]
    assert (lossy.end().status, lossy.counts) == (1, [(0, 120, 0)] * len(dead) + [(120, 0, 0)])
    assert len((lossy.folder / "r.jsonl").read_text().splitlines()) == 120
    assert len(lossy.messages.splitlines()) == 2 * len(dead) + 1
    # Nothing spins meanwhile.
    assert lossy.stats["processor_seconds"] < 5


def test_a_bad_line_costs_only_itself_and_an_outage_costs_none(echo, new_hook, owned):
    """One test, since each case takes seconds."""
    picky = new_hook(lambda posts: 500 if posts[-1].frame in (3, 4) else 200)
    choking = owned(OldBroker(chokes_on=3))
    # It comes back after the first probe.
    down = new_hook(lambda posts: 502 if len(posts) <= 6 else 200)
    port = free_port()
    never, late = f"mqtt://127.0.0.1:{free_port()}/t", f"http://127.0.0.1:{port}/"
    lines = [np.float32([1])] * 10
    stream = echo.stream(lines, publish=[picky.url, choking.url, down.url, late])
    absent = echo.stream(lines, results=never)
    with ThreadPoolExecutor() as pool:
        end, absent_end = pool.submit(list, stream), pool.submit(list, absent)
        eventually(lambda: stream.stats()["deliveries"][3]["problem"] and absent.stats()["frames"])
        began = time.monotonic()
        latecomer = new_hook(port=port)
        assert "missed 10 of 10 lines: cannot connect" in str(absent_end.exception())
        # One that has been there is given 15 seconds.
        assert time.monotonic() - began < 13

    assert "missed 2 of 10 lines: it answers HTTP 500" in str(end.exception())
    assert counts(stream.stats()) == [(8, 2, 0), (9, 1, 0), (10, 0, 0), (10, 0, 0)]
    assert [frame for frame in picky.frames() if frame not in (3, 4)] == [0, 1, 2, *range(5, 10)]
    assert list(dict.fromkeys(choking.frames)) == [0, 1, 2, *range(4, 10)]
    assert down.frames() == [0] * 5 + [1, *range(10)]
    assert latecomer.frames() == list(range(10))


def test_a_blocked_file_of_results_costs_a_webhook_no_line(echo, new_hook, tmp_path):
    hook, pipe = new_hook(), tmp_path / "r.jsonl"
    os.mkfifo(pipe)
    stream = echo.stream(dataclasses.replace(camera(size=10000), frames=60), results=pipe, publish=hook.url)
    with ThreadPoolExecutor() as pool:
        given = pool.submit(lambda: [(result.frame, result.dropped) for result in stream])
        try:
            eventually(lambda: 59 in hook.frames())
        finally:
            written = [json.loads(line) for line in pipe.read_text().splitlines()]
    published = [json.loads(post.body) for post in hook.posts]
    assert [(line["frame"], line.get("dropped", 0)) for line in published] == given.result()
    assert len(published) - len(written) == stream.stats()["unwritten"] > 0
    assert written[-1]["frame"] == 59 and sum(1 + line.get("dropped", 0) for line in written) == 60


def test_takers_that_never_answer_hold_up_neither_a_camera_nor_a_stop(echo, owned):
    mute = owned(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
    # Its backlog is full, so connecting blocks.
    full = owned(socket.create_server(("127.0.0.1", 0), backlog=0)).getsockname()[1]
    owned(socket.create_connection(("127.0.0.1", full)))
    urls = [f"{scheme}://127.0.0.1:{port}/t" for scheme in ("mqtt", "http") for port in (mute, full)]
    began = time.monotonic()
    stream = echo.stream(camera(pause=0.001), publish=urls)
    for _ in range(200):
        next(stream)
    with pytest.raises(sk.Error, match="missed 200 of 200 lines"):
        stream.close()
    # Waiting for any of them would take 10 seconds.
    assert time.monotonic() - began < 9
    assert counts(stream.stats()) == [(0, 200, 0)] * 4


@pytest.mark.parametrize(
    ("url", "cure"),
    [
        ("mqtt://me:hush@127.0.0.1", "it has no topic; add one"),
        ("mqtt://me:hush@127.0.0.1/a/#", "are for subscribing"),
        ("mqtt://me:hush@127.0.0.1/{frame}", "no field but {source}"),
        ("mqtt://me:hush@127.0.0.1/a%00", "control character"),
        ("mqtt://me:hush@127.0.0.1:70000/t", "no number from 1 to 65535"),
        ("mqtt://me:hush/t", "no number from 1 to 65535"),
        ("mqtt://me:12/hush@127.0.0.1/t", "write %2F"),
        ("mqtt://:hush@127.0.0.1/t", "its user is missing"),
        ("mqtt://127.0.0.1/t?password=hush", "takes no options"),
        ("mqtt:///hush", "no proper host"),
        ("mqtt://::1:1883/t", "in brackets"),
        ("mqqt://me:hush@127.0.0.1/t", "begin the URL with mqtt://"),
        (Path("mqtt://me:hush@127.0.0.1/t"), "begin the URL with mqtt://"),
        ("http://127.0.0.1:port/hush", "is malformed"),
        ("http://127.0.0.1/a hush", "%20 for a space"),
        ("http://", "is malformed"),
        ("http://127.0.0.1/hush\0", "null character"),
        ("https://127.0.0.1/hush/{source}", "only an MQTT topic may"),
    ],
)
def test_a_malformed_url_is_refused(echo, tmp_path, url, cure):
    with pytest.raises(sk.UsageError) as refusal:
        echo.stream([np.float32([1])], results=url, summary=tmp_path / "summary.json")
    assert cure in str(refusal.value) and "hush" not in str(refusal.value)
    assert not list(tmp_path.iterdir())


def test_what_needs_a_file_or_a_sound_secret_says_so(start, new_hook):
    hook = new_hook()
    runs = {
        "brokers and webhooks get JSON": start("--results", hook.url, "--results-format=csv"),
        "add --results FILE": start("--results", hook.url, "--resume"),
        "is not Base64": start("--results", hook.url, SKERRY_WEBHOOK_SECRET="whsec_hush!"),
    }
    for cure, run in runs.items():
        assert run.end().status == 2 and cure in run.messages and "hush" not in run.messages
    assert not hook.posts


def test_a_table_beside_a_webhook(start, new_hook):
    hook = new_hook()
    run = start("--frames=2", "--results=r.csv", "--results", hook.url + ".csv").end()
    assert (run.status, hook.frames()) == (0, [0, 1])
    assert (run.folder / "r.csv").read_text().startswith("source,")
