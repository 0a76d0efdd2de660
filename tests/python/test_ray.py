"""skerry.ray on a real cluster of two nodes, which stays on loopback."""

import json
import os
import runpy
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Ray reads this when it is imported. It then takes the loopback address, and does not look for a route outside.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
# A cluster would still report that its reports are off.
os.environ["RAY_USAGE_STATS_REPORT_URL"] = ""

import numpy as np
import pyarrow.parquet as pq
import pytest
import ray
from conftest import CLIP, DEMO, FACE_MESH, ROOT, examples_in
from PIL import Image
from ray.cluster_utils import Cluster

import skerry as sk
import skerry.ray

NODE = {"num_cpus": 1, "resources": {"TPU": 0}, "node_ip_address": "127.0.0.1", "include_log_monitor": False}
# A busy machine must not pass for a dead one.
PATIENCE = {"health_check_failure_threshold": 60, "worker_register_timeout_seconds": 600}


@pytest.fixture(scope="module", autouse=True)
def cluster():
    # pytest's own folders are too long for the names of Ray's sockets.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home, pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", home)
        patch.setenv("RAY_TMPDIR", home)
        patch.setenv("no_proxy", "127.0.0.1")
        # Without this file Ray asks the clouds' metadata servers where it is, even with usage reports off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        head = {**NODE, "include_dashboard": False, "no_monitor": True, "_system_config": PATIENCE}
        cluster = Cluster(initialize_head=True, head_node_args=head)
        try:
            cluster.add_node(**NODE)
            ray.init(cluster.address, log_to_driver=False)
            assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"] * 2
            yield cluster
        finally:
            ray.shutdown()
            cluster.shutdown()


def lines_in(folder):
    return [json.loads(line) for part in folder.glob("*.jsonl") for line in part.read_text().splitlines()]


def pictures(folder, levels):
    paths = [str(folder / f"{level}.png") for level in levels]
    for path, level in zip(paths, levels, strict=True):
        Image.new("L", (4, 4), level).save(path)
    return paths


@pytest.mark.parametrize(
    ("machines", "workers", "share"),
    [([(8, 1)], 1, 1), ([(8, 4)], 2, 1), ([(8, 1)], 3, 0.3333), ([(8, 2)], 99, 0.25), ([(16, 1), (2, 1)], 18, 0.0625)],
)
def test_workers_share_the_cards(machines, workers, share):
    assert skerry.ray._gpu_share(machines, workers) == share


def test_a_killed_worker_a_broken_file_and_a_second_run(x, tmp_path):
    def note_worker(frame, state):
        state["frames"] = state.get("frames", 0) + 1
        if state["frames"] == 60 and (tmp_path / "kill").exists():
            try:
                (tmp_path / "kill").rename(tmp_path / "killed")
                os.kill(os.getpid(), signal.SIGKILL)
            except FileNotFoundError:
                pass
        threads = (
            subprocess.getoutput(f"cat /proc/{os.getpid()}/task/*/comm").count("skerry worker")
            if state["frames"] == 1
            else 0
        )
        return {"node": ray.get_runtime_context().get_node_id(), "threads": threads}

    def make():
        return sk.compile(x, {"by": sk.op(note_worker, returns=sk.Type.object(), stateful=True)(x), "image": x})

    videos = [str(shutil.copy(CLIP, tmp_path / f"{name}.mp4")) for name in "abcd"]
    broken, out = tmp_path / "broken.mp4", tmp_path / "out"
    broken.write_text("no video")
    (tmp_path / "kill").touch()
    report = skerry.ray.run(make(), [broken, *videos, videos[0]], out)
    assert (tmp_path / "killed").exists()
    assert (report.done, report.skipped, list(report.failed)) == (videos, [], [str(broken)])
    lines = lines_in(out)
    assert sorted((line["source"], line["frame"]) for line in lines) == [(v, n) for v in videos for n in range(120)]
    assert len({line["outputs"]["by"]["node"] for line in lines}) == 2
    assert {line["outputs"]["by"]["threads"] for line in lines if line["frame"] == 0} == {1}

    written = {part: part.stat().st_mtime_ns for part in out.glob("*.jsonl")}
    shutil.copy(CLIP, broken)
    report = skerry.ray.run(make(), [*videos, broken], out)
    assert (report.done, report.skipped, report.failed) == ([str(broken)], videos, {})
    assert all(part.stat().st_mtime_ns == when for part, when in written.items())
    assert Counter(row["source"] for row in report.dataset().take_all()) == dict.fromkeys([*videos, str(broken)], 120)

    with pytest.raises(sk.UsageError, match="another pipeline"):
        skerry.ray.run(sk.compile(x, sk.reduce_sum(x)), videos, out)


def test_a_folder_holds_one_choice_of_frames(x, tmp_path):
    pipeline = sk.compile(x, sk.reduce_mean(x), backends=["opencv"])
    skerry.ray.run(pipeline, [CLIP], tmp_path, start=1, sample_rate=1)
    assert [line["frame"] for line in lines_in(tmp_path)] == [30, 60, 90]
    assert skerry.ray.run(pipeline, [CLIP], tmp_path, start="0:01", sample_rate=1.0).skipped
    with pytest.raises(sk.UsageError, match="or of other frames"):
        skerry.ray.run(pipeline, [CLIP], tmp_path)


def test_the_secrets_of_urls_stay_out_of_the_folder_and_an_earlier_ledger_still_counts(x, tmp_path):
    served, out = tmp_path / "served", tmp_path / "out"
    served.mkdir()
    pictures(served, [7])
    command = [sys.executable, ROOT / "tests/support/web_server.py", served]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(server.stdout.readline())
            urls = [f"http://127.0.0.1:{port}/7.png?sig=SECRET&token=SECRET{n}" for n in range(2)]
            pipeline = sk.compile(x, sk.reduce_mean(x), backends=["opencv"])
            report = skerry.ray.run(pipeline, urls[:1], out)
            assert report.done == urls[:1]
            shown = repr(report) + repr(sk.Source(urls[0], ffmpeg={"headers": "SECRET"}))
            assert shown.count("7.png?sig=***") == 2 and "SECRET" not in shown
            assert not [path for path in out.rglob("*") if path.is_file() and "SECRET" in path.read_text()]
            assert skerry.ray.run(pipeline, urls[:1], out).skipped == urls[:1]

            [receipt] = out.rglob("*.receipt")
            receipt.write_text(json.dumps(urls[:1]))
            report = skerry.ray.run(pipeline, urls, out)
            assert (report.skipped, report.done) == (urls[:1], urls[1:])
        finally:
            server.kill()


def test_a_picture_that_kills_every_worker_fails_alone(x, tmp_path):
    def level(picture):
        if picture[0, 0] == 0:
            os.kill(os.getpid(), signal.SIGKILL)
        return [100 // (int(picture[0, 0]) - 5)]

    paths = pictures(tmp_path, range(9))
    pipeline = sk.compile(x, sk.op(level, returns=sk.Type.tensor([1], "i32"))(x))
    report = skerry.ray.run(pipeline, paths, tmp_path / "out", workers=1)
    assert report.failed.keys() == {paths[0], paths[5]}
    assert "died" in report.failed[paths[0]] and "ZeroDivisionError" in report.failed[paths[5]]
    assert sorted(line["source"] for line in lines_in(tmp_path / "out")) == paths[1:5] + paths[6:]

    # A part without a receipt is what a driver leaves that dies between the two.
    next((tmp_path / "out/_skerry").glob("*.receipt")).unlink()
    assert skerry.ray.run(pipeline, paths[:0:-1], tmp_path / "out").done
    assert sorted(line["source"] for line in lines_in(tmp_path / "out")) == paths[1:5] + paths[6:]


def test_parquet_holds_what_json_lines_do_whether_or_not_a_part_has_faces(tmp_path):
    pipeline = sk.load(FACE_MESH, settings={"steps.t": {"op": "track", "in": "mesh"}, "outputs": ["t", "fitted"]})
    inputs = [*pictures(tmp_path, [0]), CLIP]
    report = skerry.ray.run(pipeline, inputs, tmp_path / "out", format="parquet")
    assert len({pq.read_schema(part) for part in (tmp_path / "out").glob("*.parquet")}) == 1
    assert report.dataset().count() == 121
    list(pipeline.stream(sk.Source(CLIP, frames=1), results=tmp_path / "local.jsonl"))
    [wanted] = (line["outputs"] for line in lines_in(tmp_path))
    [row] = pq.read_table(tmp_path / "out", filters=[("source", "=", str(CLIP)), ("frame", "=", 0)]).to_pylist()
    for name in wanted:
        for key, value in wanted[name][0].items():
            assert np.allclose(row["outputs"][name][0][key], value, atol=1e-3), key


def test_a_run_goes_on_from_the_folder_of_release_0_1_but_not_with_another_keyword(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT / "tests/compat")
    make, out = runpy.run_path("stored/ray_pipeline.py")["make"], shutil.copytree("stored/ray", tmp_path / "out")
    finished = [f"/tmp/photos/{number}.png" for number in range(4)]
    left = [os.path.abspath(f"inputs/photos/{number}.png") for number in (4, 5)]
    report = skerry.ray.run(make(), finished + left, out, workers=1)
    assert (report.skipped, report.done, report.failed) == (finished, left, {})
    assert {line["source"]: len(line["outputs"]["tracks"]) for line in lines_in(out)} == dict.fromkeys(
        finished + left, 2
    )

    assert skerry.ray.run(make(), left, out).skipped == left
    with pytest.raises(sk.UsageError, match="another pipeline"):
        skerry.ray.run(make(least=0.85), left, out)


def test_a_cycle_starts_afresh_for_each_video(x, tmp_path):
    def make(by):
        last = sk.feedback(np.float32([0]))
        sk.close_cycle(last, sk.op(lambda total, _, by: total + by)(last, x, by=by))
        return sk.compile(x, {"last": last})

    videos = [str(shutil.copy(ROOT / "tests/compat/inputs/clip.y4m", tmp_path / f"{name}.y4m")) for name in "ab"]
    assert skerry.ray.run(make(2), videos, tmp_path / "out", workers=1).done == videos
    assert [line["outputs"]["last"] for line in lines_in(tmp_path / "out")] == [[n] for n in range(0, 12, 2)] * 2
    assert skerry.ray.run(make(2), videos, tmp_path / "out").skipped == videos
    with pytest.raises(sk.UsageError, match="another pipeline"):
        skerry.ray.run(make(3), videos, tmp_path / "out")


def test_mistakes_are_refused(x, tmp_path):
    with pytest.raises(sk.UsageError, match="no machine of the cluster has 2 CPUs"):
        skerry.ray.run(sk.compile(x, x), [CLIP], tmp_path, cpus=2)
    with pytest.raises(sk.UsageError, match="outputs are images"):
        skerry.ray.run(sk.compile(x, x), [CLIP], tmp_path)


def test_the_manual(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("videos").mkdir()
    shutil.copy(CLIP, "videos")
    Path("face_mesh.yaml").write_text(FACE_MESH.read_text().replace("../../.deps/demo", str(DEMO)))
    [code] = examples_in("python.md", "## Many machines")
    exec(code, {})
    assert "120 frames" in capsys.readouterr().out


# This one is last, since it leaves one node.
def test_a_machine_that_goes_away(x, tmp_path, cluster):
    [node] = cluster.worker_nodes
    doomed, reached = node.node_id, tmp_path / "reached"

    def stall(picture):
        if ray.get_runtime_context().get_node_id() == doomed:
            reached.touch()
            time.sleep(999)
        while not reached.exists():
            time.sleep(0.05)
        return picture

    paths = pictures(tmp_path, range(4))
    with ThreadPoolExecutor() as pool:
        run = pool.submit(skerry.ray.run, sk.compile(x, sk.reduce_sum(sk.op(stall)(x))), paths, tmp_path / "out")
        while not (reached.exists() or run.done()):
            time.sleep(0.05)
        cluster.remove_node(node)
        assert run.result().done == paths
    assert sorted(line["source"] for line in lines_in(tmp_path / "out")) == paths
