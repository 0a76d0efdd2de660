"""What each route gives."""

import contextlib
import itertools
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import (
    PROGRAM,
    ROOT,
    SIZE,
    TOKEN,
    Camera,
    events_of,
    eventually,
    image_of,
    noise,
    picture,
    pictures_of,
    source_path,
    write_sources,
)

TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def test_the_page_is_built_in(door):
    folder = ROOT / "src/serve/page"
    paths = {"/": folder / "index.html"} | {f"/assets/{f.name}": f for f in folder.iterdir() if f.suffix in TYPES}
    for path, file in paths.items():
        reply = door.get(path)
        assert (reply.status, reply.headers.get_content_type()) == (200, TYPES[file.suffix])
        assert reply.body == file.read_bytes()


@pytest.mark.parametrize("path", ["/", "/v1/status", "/v1/sources/door/snapshot.jpg", "/nowhere"])
def test_browsers_are_told_to_be_strict(door, path):
    headers = door.get(path).headers
    assert {"default-src 'self'", "frame-ancestors 'none'"} <= set(headers["Content-Security-Policy"].split("; "))
    assert (headers["X-Content-Type-Options"], headers["Cache-Control"]) == ("nosniff", "no-store")
    assert headers["Cross-Origin-Resource-Policy"] == "same-origin"


@pytest.mark.parametrize(
    "path",
    [
        "/nowhere",
        "/assets/../service.hpp",
        "/assets/%2e%2e%2fservice.hpp",
        "/v1/sources/",
        "/v1/sources/yard",
        "/v1/sources/door%00",
        "/v1/sources/%zz%",
        "/v1/sources/door%2Fsnapshot.jpg",
        "/v1/sources/yard/snapshot.jpg",
        "/v1/sources/yard/stream.mjpg",
        "/v1/results?source=yard",
        "/v1/events/first.jpg",
        "/v1/events/999999999.jpg",
    ],
)
def test_what_is_not_there(door, path):
    reply = door.get(path)
    assert reply.status == 404
    assert reply.error


@pytest.mark.parametrize(
    ("method", "path", "allowed"),
    [("GET", "/v1/run", "POST"), ("POST", "/", "GET, HEAD"), ("PATCH", "/v1/sources/door", "GET, HEAD, PUT, DELETE")],
)
def test_a_wrong_method(door, method, path, allowed):
    reply = door.request(method, path)
    assert (reply.status, reply.headers["Allow"]) == (405, allowed)


def test_one_connection_serves_heads_and_errors(door):
    connection = door.connect()
    connection.connect()
    socket = connection.sock
    for path in "/", "/v1/results", "/v1/sources/door/stream.mjpg", "/nowhere", "/healthz":
        head = door.open(path, "HEAD", connection=connection)
        assert (head.status, head.read()) == (404 if path == "/nowhere" else 200, b"")
    assert door.open("/healthz", connection=connection).read() == b"ok\n"
    assert head.headers["Content-Length"] == "3"
    assert connection.sock is socket


@pytest.mark.parametrize("path", ["/v1/results", "/v1/sources/door/stream.mjpg"])
def test_nothing_follows_the_head_of_a_stream(door, path):
    client = door.socket(f"HEAD {path} HTTP/1.1\r\nHost: localhost\r\n\r\nGET /healthz HTTP/1.0\r\n\r\n")
    with client.makefile("rb") as replies:
        assert replies.read().split(b"\r\n\r\n")[1].startswith(b"HTTP/1.1 200 ")


def test_a_client_of_http_1_0_gets_no_chunks(door):
    with door.socket("GET /v1/results HTTP/1.0\r\n\r\n").makefile("rb") as lines:
        assert b"chunked" not in b"".join(iter(lines.readline, b"\r\n"))
        assert list(itertools.islice(lines, 2)) == [b": listening\n", b"\n"]
        assert json.loads(next(events_of(lines))[1])["source"] == "door"


def test_a_source_and_the_status(door):
    (source,) = door.get("/v1/sources").json["sources"]
    assert (source["name"], source["state"], source["live"], source["problem"]) == ("door", "running", True, "")
    assert (source["width"], source["height"]) == SIZE
    assert 0 < source["latency"]["p50"] <= source["latency"]["p99"]
    assert door.get("/v1/sources/door").json.keys() == source.keys()

    event = eventually(lambda: [one for one in door.status()["events"] if one["output"] == "crossed"])[0]
    assert (event["source"], event["entry"]["line"], event["picture"]) == ("door", 0, True)
    assert image_of(door.get(f"/v1/events/{event['number']}.jpg").body).format == "JPEG"
    status = door.status()
    assert status["version"] in subprocess.check_output([PROGRAM, "--version"], text=True)
    assert status["has_token"] is False
    assert any(row["output"] == "crossed" and row["count"] > 0 for row in status["sources"][0]["totals"])
    assert sum(island["seconds"] for island in status["islands"]) > 0
    assert status["reload"] == {"succeeded": 0, "failed": 0, "problem": ""}


def test_waiting_for_a_live_source_is_not_reading(serve, camera, clip):
    server = serve(camera.url, clip)
    server.wait_for(str(clip), "ended")
    server.wait_for(camera.url, frames=5)
    assert server.status()["reading"]["runs"] == 40


def test_snapshots(door):
    path = "/v1/sources/door/snapshot.jpg"
    assert image_of(door.get(path).body).size == SIZE
    assert image_of(door.get(path + "?width=80").body).size == (80, 60)
    assert image_of(door.get(path + "?width=99999999999").body).size == SIZE
    assert {door.get(f"{path}?width={width}").status for width in ("0", "-3", "wide", "", "1.5")} == {400}


def test_the_stream_of_pictures_moves(door):
    response = door.open("/v1/sources/door/stream.mjpg?width=80")
    assert response.headers.get_content_type() == "multipart/x-mixed-replace"
    files = list(itertools.islice(pictures_of(response), 5))
    assert {image_of(file).size for file in files} == {(80, 60)}
    assert len(set(files)) > 1


def test_a_player_reads_the_stream(door):
    command = [
        "ffmpeg",
        "-v",
        "error",
        "-f",
        "mpjpeg",
        "-probesize",
        "32",
        "-i",
        f"{door.url}/v1/sources/door/stream.mjpg",
    ]
    command += ["-frames", "3", "-f", "rawvideo", "-pix_fmt", "gray", "-"]
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=60, check=True)
    assert (len(done.stdout), done.stderr) == (3 * SIZE[0] * SIZE[1], b"")


def test_a_silent_source(serve, camera, tmp_path):
    camera.stop()
    server = serve(*write_sources(tmp_path, door=camera.url), "--idle-timeout", 2)
    results, pictures = server.open("/v1/results"), server.open("/v1/sources/door/stream.mjpg")
    assert server.get("/v1/sources/door/snapshot.jpg").status == 503
    assert b": keep-alive\n" in itertools.islice(results, 3)
    # Neither listener was idle, though nothing was sent for longer than that.
    camera.start()
    assert image_of(next(pictures_of(pictures))).size == SIZE
    assert json.loads(next(events_of(results))[1])["source"] == "door"


def test_names_may_be_paths_and_urls(serve, camera, clip):
    server = serve(clip, camera.url + "?channel=2")
    assert server.sources().keys() == {str(clip), camera.url + "?channel=2"}
    for name in server.sources():
        for path in source_path(name), source_path(name).replace("%2F", "/"):
            assert server.get(path).json["name"] == name
            assert eventually(lambda path=path: server.get(path + "/snapshot.jpg").status == 200)


def test_listeners_get_the_results_lines_to_the_last(serve, camera, tmp_path):
    server = serve("--results", "results.jsonl", token=TOKEN)
    everything = server.open("/v1/results")
    assert everything.headers.get_content_type() == "text/event-stream"
    for name in "door", "back yard":
        assert server.request("PUT", source_path(name), {"url": camera.url}).status == 201
    chosen = server.open("/v1/results?source=back+yard")
    server.wait_for("back yard", frames=server.sources()["back yard"]["frames"] + 10)
    with ThreadPoolExecutor() as pool:
        heard = [pool.submit(lambda r=r: [data for _, data in events_of(r)]) for r in (everything, chosen)]
        assert server.stop() == 0
    written = (tmp_path / "results.jsonl").read_text().splitlines()
    assert sorted(heard[0].result()) == sorted(written)
    yard, of_yard = [line for line in written if json.loads(line)["source"] == "back yard"], heard[1].result()
    assert len(of_yard) >= 5
    assert of_yard == yard[-len(of_yard) :]


def test_a_slow_listener_is_told_what_it_missed(serve, camera):
    camera.fps = 200
    # A line has 100 kB, and 4 MiB of them are kept.
    steps = {f"{number:n>1000}": {"op": "reduce_max", "in": "frame"} for number in range(100)}
    pipeline = json.dumps({"skerry": 1, "inputs": ["frame"], "steps": steps, "outputs": list(steps)})
    server = serve("--frames", 150, pipeline=pipeline, token=TOKEN)
    listener = server.open("/v1/results")
    server.request("PUT", "/v1/sources/door", {"url": camera.url})
    frames = server.wait_for("door", "ended")["frames"]
    heard = {"message": 0, "missed": 0}
    for event, data in events_of(listener):
        heard[event] += int(data) if event == "missed" else 1
        if sum(heard.values()) >= frames:
            break
    assert heard["missed"] > 0
    assert sum(heard.values()) == frames


def test_a_busy_viewer_goes_on_with_a_source_that_is_replaced(serve, camera):
    camera.frame, camera.fps = lambda _: noise(), 60
    server = serve(token=TOKEN)
    server.request("PUT", "/v1/sources/door", {"url": camera.url})
    viewer = server.open("/v1/sources/door/stream.mjpg")
    server.wait_for("door", frames=40)
    with contextlib.closing(Camera()) as other:
        server.request("PUT", "/v1/sources/door", {"url": other.url, "end": 0.02})
        server.wait_for("door", "ended")
        assert image_of(list(pictures_of(viewer))[-1]).size == SIZE


def test_sources_come_and_go(serve, camera):
    server = serve(token=TOKEN)
    assert server.sources() == {}
    added = server.request("PUT", "/v1/sources/door", {"url": camera.url})
    assert (added.status, added.json["url"]) == (201, camera.url)
    server.wait_for("door", frames=1)
    assert server.request("PUT", "/v1/sources/door", {"url": camera.url + "2"}).status == 200
    assert server.wait_for("door", frames=1)["url"] == camera.url + "2"
    viewer = server.open("/v1/sources/door/stream.mjpg")
    for wrong in "", "{", "[]", "[" * 100000, {"uri": camera.url}, {"url": camera.url, "constants": {"zone": [1]}}:
        assert server.request("PUT", "/v1/sources/door", wrong).status == 400
    assert server.request("DELETE", "/v1/sources/door").status == 204
    assert viewer.read().endswith(b"--skerry-picture--\r\n")
    assert server.sources() == {}
    assert server.request("DELETE", "/v1/sources/door").status == 404


def test_a_picture_gives_the_line_that_run_gives(door):
    (door.folder / "photo.png").write_bytes(file := picture(40, kind="PNG"))
    command = [PROGRAM, "run", door.pipeline, "photo.png", "--backends", "opencv", "--results", "-"]
    expected = json.loads(subprocess.check_output(command, cwd=door.folder))["outputs"]
    assert expected["things"][0]["box"] == [40, 48, 64, 72]
    for kind in None, "application/x-www-form-urlencoded", "image/gif", "multipart/form-data":
        reply = door.request("POST", "/v1/run", file, {"Content-Type": kind})
        assert (reply.status, reply.json["outputs"]["things"]) == (200, expected["things"])
    assert door.request("POST", "/v1/run", iter([file[:9], file[9:]])).json["outputs"]["things"] == expected["things"]


def test_a_client_may_ask_before_it_sends(door):
    head = (
        f"POST /v1/run HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: {len(picture())}\r\n\r\n"
    )
    client = door.socket(head)
    assert client.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    client.sendall(picture())
    assert client.recv(100).startswith(b"HTTP/1.1 200 ")


def test_each_of_many_clients_gets_its_own_answer(door):
    def lefts(first):
        connection = door.connect()
        files = [picture(left, kind="PNG") for left in range(first, first + 10)]
        lines = [json.load(door.open("/v1/run", "POST", file, connection=connection)) for file in files]
        return [line["outputs"]["things"][0]["box"][0] for line in lines]

    with ThreadPoolExecutor(8) as pool:
        assert list(itertools.chain(*pool.map(lefts, range(0, 80, 10)))) == list(range(80))


def test_a_picture_comes_back_drawn(door):
    reply = door.request("POST", "/v1/run", picture(40, kind="PNG"), {"Accept": "image/jpeg"})
    assert reply.headers.get_content_type() == "image/jpeg"
    colours = image_of(reply.body).convert("HSV").crop((38, 46, 66, 74)).getcolors(1000)
    assert any(saturation > 80 and value > 150 for _, (_, saturation, value) in colours)


def test_bodies_that_are_no_pictures(door):
    for body in b"", b"hello", b"#EXTM3U\n#EXTINF:1,\nphoto.png\n", b"ffconcat version 1.0\nfile photo.png\n":
        assert door.request("POST", "/v1/run", body).status == 400
    form = b'--x\r\nContent-Disposition: form-data; name="file"\r\n\r\n' + picture() + b"\r\n--x--\r\n"
    reply = door.request("POST", "/v1/run", form, {"Content-Type": "multipart/form-data; boundary=x"})
    assert reply.status == 400
    assert "--data-binary" in reply.error
    assert door.request("POST", "/v1/run?source=yard", picture()).status == 404


def test_a_frame_that_fails_gives_its_line(serve):
    server = serve(
        pipeline="{skerry: 1, inputs: [frame], steps: {x: {expr: 'to_array(frame)[100, 100]'}}, outputs: [x]}"
    )
    assert server.request("POST", "/v1/run", picture()).status == 200
    reply = server.request("POST", "/v1/run", picture(size=(80, 80)))
    assert (reply.status, reply.json["frame"]) == (422, 0)
    assert "'x'" in reply.error
