import itertools
import os
import re
import subprocess
import sys
import time

import numpy as np
import pytest
import standardwebhooks
from conftest import ROOT, counts
from takers import SECRET, eventually, free_port, listens

import skerry as sk


def numbers(count):
    return [np.float32([number]) for number in range(count)]


def test_lines_are_signed_in_order_and_on_one_connection(start, new_hook):
    hook = new_hook()
    url = hook.url.replace("//", "//me:hush@") + "/hush?key=hush"
    run = start("--results", url, "--results=r.jsonl", SKERRY_WEBHOOK_SECRET=SECRET + "\n").end()
    assert (run.status, run.counts) == (0, [(120, 0, 0)])
    assert [post.body for post in hook.posts] == (run.folder / "r.jsonl").read_bytes().splitlines()
    assert [post.verified()["frame"] for post in hook.posts] == list(range(120))
    assert len({post.headers["webhook-id"] for post in hook.posts}) == 120
    assert len({post.client_port for post in hook.posts}) == 1
    first = hook.posts[0]
    assert (first.path, first.headers["Content-Type"]) == ("/hook/hush?key=hush", "application/json")
    assert first.headers["Authorization"] == "Basic bWU6aHVzaA=="
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        first.verified(b"another")
    assert "hush" not in run.text and run.stats["deliveries"][0]["name"] == f"http://127.0.0.1:{hook.port}/***"


def test_pythons_options(echo, new_hook, monkeypatch):
    hook = new_hook()
    list(echo.stream(numbers(1), results=hook.url))
    monkeypatch.setenv("SKERRY_WEBHOOK_SECRET", SECRET)
    long_secret = "plain wörds " * 20
    stream = echo.stream(numbers(1), publish=[hook.url, hook.url + "2", hook.url], webhook_secret=long_secret)
    list(stream)
    assert [each["name"][-4:] for each in stream.stats()["deliveries"]] == ["/***", " (2)"]
    unsigned, *signed = hook.posts
    assert "webhook-signature" not in unsigned.headers
    assert [post.verified(long_secret.encode())["outputs"] for post in signed] == [{"y": [0]}] * 2
    assert len({post.headers["webhook-id"] for post in hook.posts}) == 3


def test_empty_frames_are_skipped(new_hook):
    hook, x = new_hook(), sk.input("x")
    large = sk.compile(x, {"large": sk.when(x, if_=x > 3)}, backends=["opencv"])
    list(large.stream(numbers(6), publish=hook.url, skip_empty=True))
    assert hook.frames() == [4, 5]


def test_a_line_is_tried_again_under_its_id(echo, new_hook, caplog):
    answers = iter([None, 500, 200, 408, 200, (429, {"Retry-After": "1"}), 200])
    hook = new_hook(lambda _: next(answers))
    stream = echo.stream(numbers(3), results=hook.url, webhook_secret=SECRET)
    list(stream)
    assert [post.verified()["frame"] for post in hook.posts] == [0, 0, 0, 1, 1, 2, 2]
    assert len({(post.frame, post.headers["webhook-id"]) for post in hook.posts}) == 3
    assert hook.posts[-1].time - hook.posts[-2].time >= 1
    assert counts(stream.stats()) == [(3, 0, 0)]
    assert len(caplog.messages) == 2 and "it is back" in caplog.messages[1]


def test_another_status_drops_just_that_line(echo, new_hook, caplog):
    elsewhere = new_hook()
    answers = itertools.cycle([200, 401, 501, (307, {"Location": elsewhere.url})])
    hook = new_hook(lambda _: next(answers))
    stream, given = echo.stream(numbers(40), results=hook.url), []
    with pytest.raises(sk.Error, match="missed 30 of 40 lines: it answers HTTP 307; redirects are not followed"):
        given.extend(stream)
    assert (len(given), hook.frames(), elsewhere.posts) == (40, list(range(40)), [])
    assert counts(stream.stats()) == [(10, 30, 0)]
    assert len(caplog.messages) == 3 and "HTTP 401" in caplog.messages[0] and "takes POST" in caplog.messages[1]


def test_long_lines_for_a_server_of_http_1_0(echo, new_hook):
    hook = new_hook(protocol="HTTP/1.0")
    # libcurl would ask before it sends more than a MiB.
    list(echo.stream([np.full(150_000, 0.123456, np.float32)] * 3, results=hook.url))
    assert hook.frames() == [0, 1, 2]
    assert all(len(post.body) > 2**20 and "Expect" not in post.headers for post in hook.posts)


def test_a_file_waits_for_a_slower_receiver(echo, new_hook):
    hook = new_hook(lambda _: time.sleep(0.002) or 200)
    stream = echo.stream(numbers(400), results=hook.url)
    assert 50 < max(counts(stream.stats())[0][2] for _ in stream) <= 100
    assert hook.frames() == list(range(400))


def test_the_manuals_receiver(echo):
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/publishing.md").read_text(), re.DOTALL)
    port = free_port()
    command = [sys.executable, "-c", code.replace("8000", str(port))]
    with subprocess.Popen(
        command, env=os.environ | {"SKERRY_WEBHOOK_SECRET": SECRET}, stdout=subprocess.PIPE
    ) as server:
        try:
            eventually(lambda: listens(port))
            list(echo.stream(numbers(2), results=f"http://127.0.0.1:{port}", webhook_secret=SECRET))
            with pytest.raises(sk.Error, match="HTTP 401"):
                list(echo.stream(numbers(1), results=f"http://127.0.0.1:{port}", webhook_secret="wrong"))
        finally:
            server.kill()
        assert len(server.stdout.readlines()) == 2
