"""What a reload does to a running camera, through the program."""

import contextlib

from conftest import PIPELINE, Camera, eventually, image_of, picture, source_path, write_sources


def test_sighup_keeps_the_connection_and_the_track_and_shows_only_the_new_view(serve, tmp_path):
    def square_level():
        return image_of(server.get(source_path("door", "snapshot.jpg")).body).convert("L").getpixel((32, 60))

    with contextlib.closing(Camera(lambda _: picture())) as camera:
        server = serve(*write_sources(tmp_path, door=camera.url))
        server.wait_for("door", frames=3)
        assert square_level() > 100
        hiding = PIPELINE.replace("{op: draw, in: frame, regions: things}", '{expr: "frame * 0"}')
        server.pipeline.write_text(hiding.replace("min_area: 20", "min_area: 30"))
        assert "reloaded" in server.reload()
        eventually(lambda: server.get(source_path("door", "snapshot.jpg")).status == 200)
        assert square_level() < 10
        assert [event["entry"]["event"] for event in server.status()["events"]] == ["new"]
        assert camera.connections == 1
