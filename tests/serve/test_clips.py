"""Clips under a server, whose pipeline and sources change while one is being written."""

import subprocess

from conftest import TOKEN, eventually, source_path, write_sources

PIPELINE = """\
skerry: 1
inputs: [frame]
steps:
  green: {op: extract_channel, in: frame, channel: 1}
  bright: {op: threshold, in: green, value: 128}
  found: {op: find_components, in: bright}
  hidden: {op: threshold, in: green, value: 0, max: 60}
outputs: [found, hidden]
"""
CLIPS = "--clip", "found=clips/{source}/{time}.mp4", "--clip-from", "hidden", "--clip-after", "600"


def await_frames(server, name, count=10):
    server.wait_for(name, frames=server.wait_for(name)["frames"] + count)


def shades_in(folder):
    """Of all pixels of its one clip, to the nearest 20, in the order in which they first show."""
    (clip,) = folder.iterdir()
    assert clip.suffix == ".mp4"
    command = ["ffmpeg", "-v", "error", "-xerror", "-i", clip, "-pix_fmt", "gray", "-f", "rawvideo", "-"]
    return list(dict.fromkeys(round(value / 20) * 20 for value in dict.fromkeys(subprocess.check_output(command))))


def test_a_clip_goes_on_through_reloads_and_ends_with_its_source(serve, camera, tmp_path):
    server = serve(*write_sources(tmp_path, door=camera.url), *CLIPS, pipeline=PIPELINE, token=TOKEN)
    await_frames(server, "door")
    for old, new, message in [
        ("threshold, in: green, value: 0, max: 60", "find_components, in: bright", "'hidden' is not one image"),
        ("find_components, in: bright", "threshold, in: bright, value: 1", "'found' is an image"),
        ("hidden", "other", "no output 'hidden'"),
        ("max: 60", "max: 120", "reloaded"),
    ]:
        server.pipeline.write_text(PIPELINE.replace(old, new))
        assert message in server.reload()
    await_frames(server, "door")

    assert server.request("PUT", source_path("../yard"), {"url": camera.url}).status < 300
    await_frames(server, "../yard")
    assert server.request("DELETE", source_path("../yard")).status < 300
    eventually(lambda: list(tmp_path.glob("clips/.._yard/*.mp4")))
    assert shades_in(tmp_path / "clips/.._yard") == [120]

    server.stop()
    assert shades_in(tmp_path / "clips/door") == [60, 120]
