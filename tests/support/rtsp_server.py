"""A camera on loopback: serves H.264 at rtsp://admin:s3cret@127.0.0.1:PORT/live, and prints the port when ready.

usage: /usr/bin/python3 rtsp_server.py PORT [tcp|udp]    (0 picks a free port)

With a transport, it takes only that one, and prints a line for each TEARDOWN.
"""

import os
import sys

import gi  # type: ignore[import-not-found]

gi.require_version("Gst", "1.0")
gi.require_version("GstRtsp", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer  # type: ignore[import-not-found]  # noqa: E402

Gst.init(None)
factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch(
    "videotestsrc is-live=true pattern=ball ! video/x-raw,format=I420,width=160,height=96,framerate=25/1"
    " ! openh264enc gop-size=5 ! rtph264pay name=pay0 config-interval=1"
)
role = "viewer, media.factory.access=true, media.factory.construct=true"
factory.add_role_from_structure(Gst.Structure.new_from_string(role))
token = GstRtspServer.RTSPToken()
token.set_string("media.factory.role", "viewer")
auth = GstRtspServer.RTSPAuth()
auth.add_basic(GstRtspServer.RTSPAuth.make_basic("admin", "s3cret"), token)

server = GstRtspServer.RTSPServer(address="127.0.0.1", service=sys.argv[1])
server.set_auth(auth)
if len(sys.argv) > 2:
    factory.set_protocols(getattr(GstRtsp.RTSPLowerTrans, sys.argv[2].upper()))
    server.connect(
        "client-connected", lambda _, client: client.connect("teardown-request", lambda *_: os.write(1, b"TEARDOWN\n"))
    )
server.get_mount_points().add_factory("/live", factory)
if server.attach(None) == 0:
    sys.exit("cannot listen on that port")
os.write(1, b"%d\n" % server.get_bound_port())
GLib.MainLoop().run()
