"""No client can hold more than its share of memory, connections or time."""

import contextlib
import itertools
import select
import socket
import time

import pytest
from conftest import PATIENCE, eventually, noise, picture, pictures_of, write_sources

POST = "POST /v1/run HTTP/1.1\r\nHost: localhost\r\n"
STREAM = "GET /v1/sources/door/stream.mjpg HTTP/1.1\r\nHost: localhost\r\n\r\n"


def is_closed(client, patience):
    with contextlib.suppress(ConnectionError):
        return bool(select.select([client], [], [], patience)[0]) and client.recv(1) == b""
    return True


def test_a_body(serve):
    server = serve("--max-body", len(picture()))
    assert server.request("POST", "/v1/run", picture()).status == 200
    assert server.request("POST", "/v1/run", iter([picture()])).status == 200
    for body in picture() + b"\0", iter([picture(), b"\0"]), bytes(20 << 20), itertools.repeat(bytes(1 << 20), 20):
        reply = server.request("POST", "/v1/run", body)
        assert reply.status == 413
        assert str(len(picture())) in reply.error
    # None of it need be sent.
    for more in "", "Expect: 100-continue\r\n":
        assert server.socket(f"{POST}Content-Length: {10**15}\r\n{more}\r\n").recv(100).startswith(b"HTTP/1.1 413 ")
    assert server.refusals("body") == 6


def test_an_open_route_takes_no_body(door):
    assert door.request("GET", "/healthz", b"data").status == 400


def test_all_bodies_together(serve):
    size = 8 << 20
    server = serve("--max-body", size)
    holders = [server.socket(f"{POST}Content-Length: {size}\r\n\r\n") for _ in range(8)]
    assert server.request("POST", "/v1/run", picture()).status == 200
    for holder in holders:
        holder.sendall(bytes(size - 1))
    eventually(lambda: server.request("POST", "/v1/run", picture()).status == 503 or server.refusals("memory"))
    assert server.refusals("memory") > 0
    for holder in holders:
        holder.close()
    eventually(lambda: server.request("POST", "/v1/run", picture()).status == 200)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "WEBP", "GIF", "TIFF"])
def test_pixels(serve, kind):
    server = serve("--max-pixels", 128 * 120)
    assert server.request("POST", "/v1/run", picture(size=(128, 120), kind=kind)).status == 200
    assert server.request("POST", "/v1/run", picture(size=(128, 121), kind=kind)).status == 413
    assert server.refusals("pixels") == 1


def test_connections(serve):
    server = serve("--max-connections", 3)
    listeners = [server.connect() for _ in range(3)]
    assert {server.open("/v1/results", connection=one).status for one in listeners} == {200}
    silent = [server.socket() for _ in range(50)]
    reply = server.request("POST", "/v1/run", bytes(1 << 20))
    assert (reply.status, reply.headers["Retry-After"]) == (503, "1")
    assert "3 connections" in reply.error
    assert all(client.recv(100).startswith(b"HTTP/1.1 503 ") for client in silent)
    # A place is free as soon as its client has left, and the listener's thread ends though nothing is sent to it.
    for one in listeners:
        one.close()
    assert server.get("/healthz").status == 200
    eventually(lambda: server.get("/metrics").body.count(b"\nskerry_http_connections 1\n"))


def test_clients_that_close_only_their_own_side_are_bounded_too(serve, camera, tmp_path):
    camera.stop()
    server = serve(*write_sources(tmp_path, door=camera.url), "--max-connections", 1)
    # Each waits five seconds for a picture.
    for _ in range(2):
        server.socket(STREAM.replace("stream.mjpg", "snapshot.jpg")).shutdown(socket.SHUT_WR)
    assert "1 connections" in server.get("/healthz").error


@pytest.mark.parametrize(
    ("start", "drip"),
    [
        ("", b""),
        ("GET /healthz HTTP/1.1\r\nHost: localhost\r\nX: ", b"x"),
        (f"{POST}Content-Length: 100000\r\n\r\n", b"x"),
        (f"{POST}Transfer-Encoding: chunked\r\n\r\n", b"1\r\nx\r\n"),
    ],
)
def test_a_client_that_is_silent_or_drips(serve, start, drip):
    server = serve("--idle-timeout", 0.5)
    client = server.socket(start)
    deadline = time.monotonic() + 20
    while not is_closed(client, 0.05):
        assert time.monotonic() < deadline
        with contextlib.suppress(ConnectionError):
            client.sendall(drip)
    assert server.refusals("idle") >= 1


def test_a_slow_upload_may_outlast_the_idle_time(serve):
    def slowly(file):
        for start in range(0, len(file), step := len(file) // 25):
            time.sleep(0.1)
            yield file[start : start + step]

    assert serve("--idle-timeout", 2).request("POST", "/v1/run", slowly(noise())).status == 200


def test_a_viewer_that_never_reads_is_cut_and_stalls_nobody(serve, camera, tmp_path):
    camera.frame = lambda _: noise()
    server = serve(*write_sources(tmp_path, door=camera.url), "--idle-timeout", 1)
    stalled = server.socket(STREAM)
    pictures = pictures_of(server.open("/v1/sources/door/stream.mjpg"))
    eventually(lambda: next(pictures) and server.refusals("idle") >= 1)
    while stalled.recv(1 << 20):
        assert next(pictures)


def test_stalled_clients_do_not_hold_up_the_end(serve, camera, tmp_path):
    camera.frame = lambda _: noise()
    server = serve(*write_sources(tmp_path, door=camera.url), "--idle-timeout", 10 * PATIENCE)
    for start in "", "GET /hea", f"{POST}Content-Length: 100\r\n\r\n", STREAM:
        server.socket(start)
    server.wait_for("door", frames=20)
    health = server.connect()
    assert server.open("/healthz", connection=health).read() == b"ok\n"
    server.process.terminate()
    eventually(lambda: b"stopping" in server.open("/healthz", connection=health).read())
    assert server.process.wait(PATIENCE) == 0


def test_requests_that_are_not_http(door):
    chunked = f"{POST}Transfer-Encoding: chunked\r\n\r\n"
    huge = f"GET / HTTP/1.1\r\nX: {'x' * 200_000}\r\n\r\n"
    for text in "\x16\x03\x01\r\n\r\n", f"{POST}Content-Length: -1\r\n\r\n", f"{chunked}zz\r\n", huge:
        assert door.socket(text).recv(100)[:10] in {b"", b"HTTP/1.1 4"}
    assert door.get("/healthz").status == 200
