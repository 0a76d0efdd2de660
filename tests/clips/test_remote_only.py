"""A source from somebody else. Each server is a test's own, and each local file is a canary that must stay unread."""

import os
import socket
import struct
import subprocess
import threading

import pytest
from footage import H264, ffmpeg, film, server, write_pipeline

import skerry as sk


@pytest.fixture(scope="module")
def pipeline(tmp_path_factory):
    return sk.load(write_pipeline(tmp_path_factory.mktemp("pipeline")), backends=["opencv"])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    film(folder / "a.ts", [], frames=10)
    with server("web_server.py", folder) as (_, port):
        yield folder, f"http://127.0.0.1:{port}"


@pytest.fixture
def canary(tmp_path):
    """Its frames all flash."""
    return film(tmp_path / "canary.ts", list(range(10)), frames=10)


def read(pipeline, url, frames=None, **options):
    """Whether each frame flashes, and the errors."""
    source = sk.Source(url, remote_only=True, reconnect="never", timeout=30, frames=frames, ffmpeg=options)
    results = list(pipeline.stream(source, keep_going=True, keep_all=True))
    errors = "".join(str(result.error) for result in results if result.error)
    return [bool(result["flash"].any()) for result in results if not result.error], errors


def refusal(pipeline, url):
    """Of a job's `add` and of `open`, which agree."""
    messages = set()
    for keep_going in (False, True):
        with pytest.raises(sk.UsageError) as raised:
            pipeline.stream(sk.Source(url, remote_only=True), keep_going=keep_going)
        messages.add(str(raised.value))
    (message,) = messages
    return message


def playlist(*lines):
    return "\n".join(["#EXTM3U", "#EXT-X-TARGETDURATION:1", *lines, "#EXT-X-ENDLIST", ""])


def test_anything_local_is_refused_alike(pipeline, canary):
    names = [canary, canary.parent, canary.with_name("missing.ts"), "-", f"file://{canary}", f"file:{canary}"]
    names += [f"concat:{canary}", f"subfile,,start,0,end,0,,:{canary}", f"crypto+file://{canary}"]
    assert len({refusal(pipeline, name) for name in names}) == 1


@pytest.mark.parametrize(
    "url",
    [
        "udp://HOST",
        "rtp://HOST",
        "tcp://HOST?listen",
        "tcp://HOST/a?timeout=1&listen=1",
        "srt://HOST?mode=listener",
        "srt://HOST?mode=caller&mode=rendezvous",
        "rtsp://HOST/a?listen",
        "rtsps://HOST/a?ca_file=a.pem",
        "https://HOST/a?x=1&key_file=a.pem",
        "tls://HOST?key=a.pem",
        "rtmp://HOST/a swfVfy=1",
        "http://HOST/a\r\nHeader:1",
    ],
)
def test_options_that_listen_or_read_are_refused(pipeline, site, url):
    assert "this source" in refusal(pipeline, url.replace("HOST", site[1].removeprefix("http://")))


def test_a_file_that_is_named_like_the_url_is_not_read(pipeline, site, canary, monkeypatch):
    url = f"{site[1]}/a.ts"
    monkeypatch.chdir(canary.parent)
    os.renames(canary, url)
    assert all(result["flash"].all() for result in pipeline.stream(url))
    assert read(pipeline, url) == ([False] * 10, "")


def test_a_url_cannot_keep_the_job_from_its_outputs(pipeline, site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = sk.Source(f"{site[1]}/a.ts?/../../../out.jsonl", remote_only=True)
    assert len(list(pipeline.stream(source, results="out.jsonl"))) == 10


@pytest.mark.parametrize(
    "lines",
    [
        ["#EXTINF:1,", "LINK"],
        ["#EXT-X-STREAM-INF:BANDWIDTH=1", "LINK"],
        ['#EXT-X-MAP:URI="LINK"', "#EXTINF:1,", "a.ts"],
        ['#EXT-X-KEY:METHOD=AES-128,URI="LINK"', "#EXTINF:1,", "a.ts"],
    ],
)
@pytest.mark.parametrize("link", ["file:{}", "crypto+file:{}", "concat:{}", "subfile,,start,0,end,0,,:{}"])
def test_a_playlist_leads_to_no_file(pipeline, site, tmp_path, lines, link):
    # A pipe shows even a read that gives no frame.
    pipe, opened = tmp_path / "canary.ts", threading.Event()
    os.mkfifo(pipe)
    watcher = threading.Thread(target=lambda: (pipe.open("wb").close(), opened.set()))
    watcher.start()
    (site[0] / "bad.m3u8").write_text(playlist(*lines).replace("LINK", link.format(pipe)))
    try:
        _, errors = read(pipeline, f"{site[1]}/bad.m3u8", protocol_whitelist="ALL")
        assert errors
        assert not opened.is_set()
    finally:
        reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
        watcher.join()
        os.close(reader)


def test_a_playlist_cannot_use_tcp_which_could_also_listen(pipeline, site):
    clients = []
    port = serve_once(lambda client: clients.append(client) or client.close())
    (site[0] / "tcp.m3u8").write_text(playlist("#EXT-X-STREAM-INF:BANDWIDTH=1", f"tcp://127.0.0.1:{port}"))
    assert read(pipeline, f"{site[1]}/tcp.m3u8")[1]
    assert not clients
    list(pipeline.stream(sk.Source(f"{site[1]}/tcp.m3u8", reconnect="never"), keep_going=True))
    if not clients:
        pytest.skip("this FFmpeg refuses such a link by itself, so the test says nothing of remote_only")


def test_a_manifest_leads_to_no_file(pipeline, site, canary):
    (site[0] / "bad.mpd").write_text(
        '<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" '
        'type="static" mediaPresentationDuration="PT1S"><Period><AdaptationSet mimeType="video/mp2t">'
        f'<Representation id="1" bandwidth="1"><BaseURL>file://{canary}</BaseURL></Representation>'
        "</AdaptationSet></Period></MPD>"
    )
    frames, errors = read(pipeline, f"{site[1]}/bad.mpd")
    assert not frames
    assert "not HTTP" in errors


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.ffconcat", "ffconcat version 1.0\nfile a.ts\n"),
        ("a.sdp", "v=0\nc=IN IP4 127.0.0.1\nm=video PORT RTP/AVP 96\na=rtpmap:96 H264/90000\n"),
    ],
)
def test_containers_that_open_more_by_themselves_are_refused(pipeline, site, name, text):
    (site[0] / name).write_text(text.replace("PORT", site[1].rpartition(":")[2]))
    frames, errors = read(pipeline, f"{site[1]}/{name}")
    assert not frames
    assert "not on whitelist" in errors


def reference_to(canary):
    """The QuickTime file, whose index comes last, without its frames, and with an alias that says where they are."""
    path = f"volume{canary}".replace("/", ":").encode()
    path += b"\0" * (len(path) % 2)
    names = struct.pack(">10xB27s12xB63s16xhh16x", 6, b"volume", len(canary.name), canary.name.encode(), -1, -1)
    alias = b"alis\0\0\0\0" + names + struct.pack(">hh", 2, len(path)) + path + struct.pack(">hh", -1, 0)
    data = bytearray(canary.read_bytes())
    index = data.rindex(b"moov")
    entry = data.index(b"dref", index) + 12
    data[entry : entry + 12] = struct.pack(">I", len(alias) + 4) + alias
    for box in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        at = data.index(box, index) - 4
        struct.pack_into(">I", data, at, struct.unpack_from(">I", data, at)[0] + len(alias) - 8)
    return data[index - 4 :]


def test_a_movies_data_reference_leads_to_no_file(pipeline, site, tmp_path):
    canary = film(tmp_path / "canary.mov", list(range(10)), frames=10)
    (site[0] / "alias.mov").write_bytes(reference_to(canary))
    frames, errors = read(pipeline, f"{site[1]}/alias.mov", enable_drefs="1", use_absolute_path="1")
    assert not frames
    assert errors
    # The reference is sound: FFmpeg's own program follows it.
    command = ["ffmpeg", "-nostdin", "-enable_drefs", "1", "-use_absolute_path", "1", "-i", site[0] / "alias.mov"]
    assert len(subprocess.check_output([*command, "-pix_fmt", "gray", "-f", "rawvideo", "-"])) == 10 * 96 * 64


def test_a_redirect_leads_to_no_file(pipeline, site, canary, monkeypatch):
    # FFmpeg asks for any URL over HTTP. As its proxy, the site gets that request too, which names no host.
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (site[0] / "moved.ts.script").write_text(f"always redirect file://{canary}")
    frames, errors = read(pipeline, f"{site[1]}/moved.ts", http_proxy=site[1])
    assert not frames
    assert errors


def serve_once(answer):
    """Gives a port of loopback, whose connections `answer` gets until it returns False."""
    listener = socket.create_server(("127.0.0.1", 0))

    def serve():
        with listener:
            while answer(listener.accept()[0]):
                pass

    threading.Thread(target=serve, daemon=True).start()
    return listener.getsockname()[1]


def test_an_rtsp_redirect_leads_to_no_file(pipeline, canary):
    requests = []

    def answer(client):
        with client:
            requests.append(client.recv(4096))
            moved = f"RTSP/1.0 302 Moved\r\nCSeq: 1\r\nLocation: file://127.0.0.1:{port}{canary}\r\n\r\n"
            client.sendall(moved.encode() if len(requests) == 1 else b"RTSP/1.0 404 Not Found\r\nCSeq: 2\r\n\r\n")
        return len(requests) == 1

    port = serve_once(answer)
    frames, errors = read(pipeline, f"rtsp://127.0.0.1:{port}/live")
    assert not frames
    assert errors


def test_a_bare_connection_gives_video_and_no_playlist(pipeline, site):
    def sending(data):
        def answer(client):
            with client:
                client.sendall(data)

        return f"tcp://127.0.0.1:{serve_once(answer)}/a.m3u8"

    assert read(pipeline, sending((site[0] / "a.ts").read_bytes()), frames=5) == ([False] * 5, "")
    assert "not on whitelist" in read(pipeline, sending(playlist("#EXTINF:1,", f"{site[1]}/a.ts").encode()))[1]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.jpg", "a.png", "a.gif", "a.m3u8", "a.mpd", "locked.m3u8"])
def test_honest_servers_are_still_read(pipeline, site, name):
    folder, url = site
    (folder / "key.ts").write_bytes(bytes(range(16)))
    (folder / "key.info").write_text(f"key.ts\n{folder}/key.ts\n")
    codec = {
        "a.jpg": "-frames:v 1",
        "a.png": "-frames:v 1",
        "a.gif": "",
        "locked.m3u8": f"-hls_key_info_file {folder}/key.info",
    }
    ffmpeg(f"-i {folder}/a.ts {codec.get(name, H264)} {folder}/{name}")
    assert read(pipeline, f"{url}/{name}") == ([False] * (1 if name[-1] == "g" else 10), "")


@pytest.mark.parametrize("transport", ["tcp", "udp"])
def test_an_honest_camera_is_still_read(pipeline, transport):
    with server("rtsp_server.py", 0, transport) as (_, port):
        frames, errors = read(pipeline, f"rtsp://admin:s3cret@127.0.0.1:{port}/live", frames=3)
    assert (len(frames), errors) == (3, "")


@pytest.mark.parametrize(
    ("url", "listening"),
    [
        ("srt://HOST?mode=caller&streamid=door&tlpktdrop=0", "-f mpegts srt://HOST?mode=listener"),
        ("rtmp://HOST/live/door", "-f flv -listen 1 rtmp://HOST/live/door"),
    ],
)
def test_an_honest_encoder_is_still_read(pipeline, site, url, listening):
    with socket.socket(type=socket.SOCK_DGRAM if url.startswith("srt") else socket.SOCK_STREAM) as probe:
        probe.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{probe.getsockname()[1]}"
    command = f"ffmpeg -v error -nostdin -re -f lavfi -i color=s=96x64 {H264} -tune zerolatency {listening}"
    source = sk.Source(url.replace("HOST", host), remote_only=True, reconnect="always", timeout=30, frames=3)
    with subprocess.Popen(command.replace("HOST", host).split()) as encoder:
        try:
            with pipeline.stream(source, keep_all=True) as stream:
                assert len(list(stream)) == 3
        except sk.Error as error:
            if "built without SRT" in str(error):
                pytest.skip("this FFmpeg has no SRT")
            raise
        finally:
            encoder.kill()
