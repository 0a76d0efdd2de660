"""Who may do what."""

import contextlib
import http.cookies
import itertools
import socket

import pytest
from conftest import (
    PATIENCE,
    TOKEN,
    Camera,
    Server,
    events_of,
    eventually,
    picture,
    serving,
    source_path,
    web_server,
    write_sources,
)

GUARDED = [
    ("GET", "/metrics"),
    ("GET", "/v1/status"),
    ("GET", "/v1/sources"),
    ("GET", "/v1/sources/door"),
    ("GET", "/v1/sources/door/snapshot.jpg"),
    ("HEAD", "/v1/sources/door/snapshot.jpg"),
    ("GET", "/v1/sources/door/stream.mjpg"),
    ("GET", "/v1/events/1.jpg"),
    ("GET", "/v1/results"),
    ("GET", "/nowhere"),
    ("POST", "/v1/run"),
    ("POST", "/v1/session"),
    ("DELETE", "/v1/session"),
    ("PUT", "/v1/sources/yard"),
    ("DELETE", "/v1/sources/door"),
]
OTHER_SITES = [
    {"Origin": "https://other.example"},
    {"Origin": "null"},
    {"Origin": "http://127.0.0.1:1"},
    {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors", "Sec-Fetch-Dest": "image"},
    {"Sec-Fetch-Site": "same-site"},
    {"Referer": "http://127.0.0.1:1/page.html"},
]
NO_TOKEN = {"Authorization": None}


@pytest.fixture(scope="module")
def locked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("locked")
    with (
        contextlib.closing(Camera()) as camera,
        serving(folder, *write_sources(folder, door=camera.url), token=TOKEN) as server,
    ):
        yield server


def sign_in(server, headers=None):
    reply = server.request("POST", "/v1/session", headers=headers)
    assert reply.status == 204
    (cookie,) = http.cookies.SimpleCookie(reply.headers["Set-Cookie"]).values()
    return cookie, NO_TOKEN | {"Cookie": f"other=1; {cookie.key}={cookie.value}"}


@pytest.mark.parametrize("host", ["0.0.0.0", "0"])
def test_only_loopback_goes_without_a_token(tmp_path, host):
    # The port is taken, so the server cannot listen there even if this guard fails.
    with socket.create_server(("127.0.0.1", 0)) as taken:
        arguments = "--host", host, "--port", taken.getsockname()[1], "--results", "results.jsonl"
        with contextlib.closing(Server(tmp_path, *arguments)) as server:
            assert server.process.wait(PATIENCE) == 2
    assert "SKERRY_TOKEN" in server.messages
    assert not list(tmp_path.glob("results*"))


@pytest.mark.parametrize(("method", "path"), GUARDED)
def test_a_route_needs_the_token(locked, method, path):
    wrong = [None, "", "Bearer", "Bearer  ", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN * 2}", f"Basic {TOKEN}", TOKEN]
    for given in [*wrong, f"Bearer {TOKEN.upper()}"]:
        reply = locked.request(method, f"{path}?token={TOKEN}", headers={"Authorization": given})
        assert (reply.status, reply.headers["WWW-Authenticate"]) == (401, 'Bearer realm="skerry"')
    assert locked.sources().keys() == {"door"}


def test_health_and_the_page_need_none(locked):
    for path in "/healthz", "/", "/assets/index.html":
        reply = locked.get(path, NO_TOKEN)
        assert reply.status == 200
        assert b"127.0.0.1" not in reply.body


def test_the_token_serves_under_any_name(locked):
    headers = {"Authorization": f"bearer {TOKEN}", "Host": "cameras.example"}
    assert locked.get("/v1/status", headers).json["has_token"]


def test_a_refused_client_reads_why_after_sending_all(locked):
    before = locked.refusals("token")
    assert locked.request("POST", "/v1/run", bytes(20 << 20), NO_TOKEN).status == 401
    assert locked.refusals("token") == before + 1


def test_a_session(locked):
    cookie, browser = sign_in(locked)
    assert (cookie["httponly"], cookie["samesite"], cookie["secure"]) == (True, "Strict", "")
    assert TOKEN not in cookie.value
    assert locked.get("/metrics", browser | {"Origin": locked.url, "Sec-Fetch-Site": "same-origin"}).status == 200
    for forged in "", TOKEN, cookie.value[:-1], cookie.value[::-1]:
        assert locked.get("/metrics", NO_TOKEN | {"Cookie": f"{cookie.key}={forged}"}).status == 401
    assert locked.request("POST", "/v1/session", headers=browser).status == 401

    behind_tls, other_browser = sign_in(locked, {"X-Forwarded-Proto": "https"})
    assert behind_tls["secure"]
    assert "Max-Age=0" in locked.request("DELETE", "/v1/session", headers=browser).headers["Set-Cookie"]
    assert [locked.get("/metrics", one).status for one in (browser, other_browser)] == [401, 200]


@pytest.mark.parametrize("site", OTHER_SITES)
def test_another_site_cannot_use_the_cookie(locked, site):
    _, browser = sign_in(locked)
    assert {locked.request(*route, headers=browser | site).status for route in GUARDED} == {403}
    assert locked.sources().keys() == {"door"}


@pytest.mark.parametrize("site", OTHER_SITES)
def test_another_site_cannot_use_a_server_without_a_token(door, site):
    before = door.refusals("site")
    routes = [*GUARDED, ("GET", "/healthz"), ("OPTIONS", "/v1/run")]
    assert {door.request(*route, headers=site).status for route in routes} == {403}
    assert door.refusals("site") == before + len(routes)


def test_another_site_may_link_to_the_page_alone(door):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    assert [door.get(path, link).status for path in ("/", "/v1/status")] == [200, 403]


@pytest.mark.parametrize("host", ["other.example", "localhost.other.example", "127.0.0.1.other.example", "0.0.0.0"])
def test_a_foreign_host_name_is_refused(door, host):
    own_page = {"Host": f"{host}:{door.port}", "Origin": f"http://{host}:{door.port}", "Sec-Fetch-Site": "same-origin"}
    before, routes = door.refusals("host"), [*GUARDED, ("GET", "/")]
    assert {door.request(*route, headers=own_page).status for route in routes} == {403}
    assert door.refusals("host") == before + len(routes)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ("", 200),
        ("Origin: null\r\n", 403),
        ("Host: localhost:1@other.example\r\n", 403),
        ("Host: localhost:1\r\nHost: other.example\r\n", 403),
        ("Host: localhost\r\nOrigin: http://localhost\r\nOrigin: http://other.example\r\n", 403),
    ],
)
def test_missing_and_repeated_headers_pass_no_guard(door, headers, status):
    assert int(door.socket(f"GET /v1/sources HTTP/1.0\r\n{headers}\r\n").recv(100).split()[1]) == status


@pytest.mark.parametrize("host", ["localhost", "LocalHost:9000", "127.0.0.2:9000", "[::1]", "[::1]:9000"])
def test_its_own_names_serve_on_any_port(door, host):
    assert door.get("/v1/status", {"Host": host, "Origin": f"http://{host.lower()}"}).status == 200


def test_without_a_token_nothing_changes(door, camera):
    for reply in (
        door.request("PUT", "/v1/sources/yard", {"url": camera.url}),
        door.request("DELETE", "/v1/sources/door"),
    ):
        assert reply.status == 403
        assert "SKERRY_TOKEN" in reply.error
    assert (door.sources().keys(), camera.connections) == ({"door"}, 0)


def test_a_client_cannot_name_a_local_file(serve, clip, tmp_path):
    (tmp_path / "here.avi").symlink_to(clip)
    server = serve(token=TOKEN)
    local = [str(clip), "here.avi", ".", "-", "/dev/null", f"file:{clip}", f"file://{clip}", f"FILE://{clip}"]
    for url in [*local, f"concat:{clip}", f"cache:file://{clip}", f"crypto+file://{clip}", "pipe:0", "pipe://0"]:
        assert server.request("PUT", "/v1/sources/x", {"url": url}).status == 400, url
    assert server.sources() == {}


def test_no_playlist_or_redirect_leads_to_a_local_file(serve, clip):
    def hls(url):
        return f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{url}\n#EXT-X-ENDLIST\n".encode()

    local = f"file://{clip}"
    bodies = {"clip.avi": clip.read_bytes(), "local.m3u8": hls(local)}
    bodies["local.ffconcat"] = f"ffconcat version 1.0\nfile '{local}'\n".encode()

    def respond(handler):
        body = bodies.get(handler.path[1:], b"")
        handler.send_response(200 if body else 302)
        handler.send_header(*(("Content-Length", len(body)) if body else ("Location", local)))
        handler.end_headers()
        handler.wfile.write(body)

    server = serve("--timeout", 1, token=TOKEN)
    refused = ["local.m3u8", "local.ffconcat", "redirect.avi"]
    with web_server(respond) as port:
        for name in ["clip.avi", *refused]:
            assert server.request("PUT", source_path(name), {"url": f"http://127.0.0.1:{port}/{name}"}).status == 201
        assert server.wait_for("clip.avi", "ended")["frames"] == 40
        eventually(lambda: all(server.sources()[name]["problem"] for name in refused))
    assert [server.sources()[name]["frames"] for name in refused] == [0, 0, 0]


def test_a_client_cannot_choose_where_files_are_saved(serve, camera, tmp_path):
    (tmp_path / "out/deep").mkdir(parents=True)
    server = serve("--save", "view=out/deep/{source}.jpg", "--frames", 1, token=TOKEN)
    for name in "../escaped", f"{tmp_path}/escaped", "fine":
        if server.request("PUT", source_path(name), {"url": camera.url}).status == 201:
            eventually(lambda name=name: server.sources()[name]["state"] in {"ended", "failed"})
    server.stop()
    assert (tmp_path / "out/deep/fine.jpg").exists()
    assert {file.parent for file in tmp_path.rglob("*.jpg")} == {tmp_path / "out/deep"}


def test_no_password_is_shown(serve, camera):
    url = camera.url.replace("//", "//admin:hunter2@") + "?password=hunter2"
    server = serve(url, "--stats", "stats.json", token=TOKEN)
    (name,) = server.sources()
    puts = [{"url": url}, {"url": url, "rate": url}, {url: 1}, {"url": "x" + url}, f'{{"url": "{url}" oops']
    replies = [server.request("PUT", "/v1/sources/added", body) for body in puts]
    replies += [server.request("PUT", source_path(url), {"url": url}), server.get(source_path(url, "snapshot.jpg"))]
    replies += [server.request("POST", "/v1/run", picture())]
    lines = [data for _, data in itertools.islice(events_of(server.open("/v1/results")), 5)]
    camera.stop()
    assert server.wait_for(name, "lost")["problem"]
    replies += [server.get(path) for path in ("/v1/status", "/v1/sources", "/metrics")]
    assert server.stop() == 0
    shown = [*lines, *(f"{r.headers}{r.body}" for r in replies), server.messages]
    shown.append((server.folder / "stats.json").read_text())
    assert "admin:***@" in name
    assert [text for text in shown if "hunter2" in text or TOKEN in text] == []
