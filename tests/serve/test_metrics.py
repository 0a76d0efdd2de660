import json
import socket
import subprocess

from conftest import PIPELINE, TOKEN, eventually, picture, source_path, write_sources

HOSTILE = 'a"b\\c\nd{e="f"} 1\r\nSet-Cookie: x=y <img src=x>'


def assert_well_formed(server):
    reply = server.get("/metrics")
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    done = subprocess.run(["promtool", "check", "metrics"], input=reply.body, capture_output=True, check=False)
    assert (done.returncode, done.stdout + done.stderr) == (0, b"")
    series = [line.rpartition(" ")[0] for line in reply.body.decode().split("\n") if line.startswith("skerry")]
    assert len(series) == len(set(series))


def test_they_account_for_every_frame(serve, clip, camera, tmp_path):
    (tmp_path / "photos").mkdir()
    for name, file in {"a.jpg": picture(), "b.jpg": picture()[:300], "c.jpg": picture()}.items():
        (tmp_path / "photos" / name).write_bytes(file)
    server = serve(*write_sources(tmp_path, clip=str(clip), photos="photos", door=camera.url))
    server.wait_for("clip", "ended")
    server.wait_for("photos", "ended")
    server.wait_for("door", frames=1)
    camera.stop()
    server.wait_for("door", "lost")
    assert_well_formed(server)
    metrics = server.metrics()
    series, outcomes = 'skerry_frames_total{{source="{}",outcome="{}"}}', ("done", "dropped", "failed")
    counts = [[metrics[series.format(source, outcome)] for outcome in outcomes] for source in ("clip", "photos")]
    assert counts == [[40, 0, 0], [2, 0, 1]]
    assert metrics['skerry_source_state{source="door",state="lost"}'] == 1
    assert metrics['skerry_source_state{source="door",state="running"}'] == 0
    assert metrics['skerry_source_losses_total{source="door"}'] >= 1
    assert metrics['skerry_latency_seconds{source="clip",quantile="0.5"}'] > 0
    assert [n for series, n in metrics.items() if '{source="clip",output="crossed",line="0"' in series] == [1]
    assert sum(n for series, n in metrics.items() if series.startswith("skerry_island_seconds_total")) > 0
    assert metrics["skerry_http_connections"] >= 1


def test_lines_that_wait_for_a_webhook(serve, clip):
    # A socket that does not listen refuses every connection.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        server = serve(clip, "--results", f"http://me:hunter2@{host}/hook")
        (delivery,) = eventually(
            lambda: [d for d in server.status()["deliveries"] if d["problem"] and d["waiting"] == 40]
        )
        assert (delivery["name"], delivery["delivered"]) == (f"http://{host}/***", 0)
        assert server.metrics()[f'skerry_deliveries_waiting{{destination="{delivery["name"]}"}}'] == 40
        assert_well_formed(server)


def test_a_server_without_sources_has_them_too(serve):
    assert_well_formed(serve())


def test_names_and_labels_stay_text(serve, clip, tmp_path):
    # The two files differ only in bytes that are not UTF-8.
    files = [tmp_path / f"{HOSTILE}{byte}.avi" for byte in ("\udcfe", "\udcff")]
    for file in files:
        file.symlink_to(clip)
    labelled = f"  named: {{op: set_fields, in: found, label: zero, labels: [{json.dumps(HOSTILE)}]}}\n"
    labelled += "  zero: {expr: 'count(found) * 0'}\n  things: {op: track, in: named}\n"
    server = serve(*(f.name for f in files), pipeline=PIPELINE.replace("  things: {op: track, in: found}\n", labelled))
    eventually(lambda: [source["state"] for source in server.status()["sources"]] == ["ended"] * 2)
    assert_well_formed(server)
    escaped = HOSTILE.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    assert any(f'source="{escaped}\ufffd.avi"' in s and f'label="{escaped}"' in s for s in server.metrics())
    status = server.status()
    assert status["sources"][0]["name"] == f"{HOSTILE}\ufffd.avi"
    assert status["events"][0]["entry"]["region"]["label"] == HOSTILE
    for source in status["sources"]:
        for path in source_path(source["name"], "snapshot.jpg"), source_path(source["name"], "stream.mjpg"):
            reply = server.get(path)
            assert (reply.status, reply.headers["Set-Cookie"]) == (200, None)


def test_a_name_from_a_client_stays_text(serve, camera):
    server = serve(token=TOKEN)
    name = 'a"b\\ <img src=x> & \u732b'
    assert server.request("PUT", source_path(name), {"url": camera.url}).json["name"] == name
    for path, status in (source_path(HOSTILE), 201), ("/v1/sources/%FF%00", 400):
        reply = server.request("PUT", path, {"url": camera.url})
        assert (reply.status, reply.headers["Set-Cookie"]) == (status, None)
    assert server.sources().keys() == {name, HOSTILE}
    assert_well_formed(server)


def test_the_number_of_series_is_bounded(serve, clip):
    lines = [[80, -row, 80, 120] for row in range(230)]
    server = serve(clip, pipeline=PIPELINE.replace("[80, 0, 80, 120]", str(lines)))
    rows = server.wait_for(str(clip), "ended") and server.status()["sources"][0]["totals"]
    metrics = server.metrics()
    assert sum(series.startswith("skerry_counted{") for series in metrics) == 200
    assert metrics[f'skerry_counted_rows_left_out{{source="{clip}"}}'] == len(rows) - 200 >= 30
