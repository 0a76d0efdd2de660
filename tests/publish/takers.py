"""A real broker, a subscriber and a webhook's receiver, all on loopback."""

import base64
import contextlib
import getpass
import http.server
import json
import shutil
import socket
import ssl
import subprocess
import threading
import time
from dataclasses import dataclass

import paho.mqtt.client as mqtt
import standardwebhooks

SECRET = "whsec_" + base64.b64encode(bytes(range(200, 232))).decode()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Broker:
    """Skerry's listener has the `settings`. Subscribers have one of their own, which asks nothing of them."""

    def __init__(self, folder, settings="allow_anonymous true", general=""):
        self.port, self._open_port = free_port(), free_port()
        self._config = folder / f"mosquitto-{self.port}.conf"
        self._config.write_text(
            f"user {getpass.getuser()}\nper_listener_settings true\nset_tcp_nodelay true\n"
            f"{general}\nlistener {self._open_port} 127.0.0.1\nallow_anonymous true\n"
            f"listener {self.port} 127.0.0.1\n{settings}\n"
        )
        self._clients = []
        self.start()

    def url(self, topic, login="", scheme="mqtt", host="127.0.0.1"):
        return f"{scheme}://{login}{host}:{self.port}/{topic}"

    def start(self):
        program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        self.process = subprocess.Popen([program, "-c", self._config], stderr=subprocess.DEVNULL)
        eventually(lambda: listens(self.port))

    def close(self):
        self.process.kill()
        self.process.wait()
        while self._clients:
            self._clients.pop().disconnect()

    def subscribe(self, topic="#"):
        """Gives a list that the messages are added to."""
        messages, subscribed = [], threading.Event()
        client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2, reconnect_on_failure=False)
        client.on_message = lambda _client, _data, message: messages.append(message)
        client.on_subscribe = lambda *_: subscribed.set()
        client.connect("127.0.0.1", self._open_port)
        client.subscribe(topic, qos=2)
        client.loop_start()
        self._clients.append(client)
        assert subscribed.wait(60)
        return messages

    def retained(self, topic):
        messages = self.subscribe(topic)
        eventually(lambda: messages)
        assert messages[0].retain
        return messages[0].payload


def frames_in(messages):
    return [json.loads(each.payload)["frame"] for each in list(messages) if each.payload.startswith(b"{")]


def states_in(messages):
    return [each.payload.decode() for each in list(messages) if not each.payload.startswith(b"{")]


@dataclass
class Post:
    path: str
    headers: dict
    body: bytes
    client_port: int
    time: float

    def verified(self, secret=SECRET):
        return standardwebhooks.Webhook(secret).verify(self.body, self.headers)

    @property
    def frame(self):
        return json.loads(self.body)["frame"]


class Hook:
    """`answer` is given the posts so far, and returns a status, a status with headers, or None to hang up."""

    def __init__(self, answer=lambda posts: 204, certificate=None, port=0, protocol="HTTP/1.1"):
        self.posts = posts = []

        class Handler(http.server.BaseHTTPRequestHandler):
            protocol_version = protocol

            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                posts.append(Post(self.path, dict(self.headers), body, self.client_address[1], time.monotonic()))
                given = answer(posts)
                if given is None:
                    self.close_connection = True
                    return
                status, headers = given if isinstance(given, tuple) else (given, {})
                self.send_response(status)
                for name, value in {"Content-Length": "0", **headers}.items():
                    self.send_header(name, value)
                with contextlib.suppress(OSError):
                    self.end_headers()

            def log_message(self, *_):
                pass

        self._server = http.server.ThreadingHTTPServer(("127.0.0.1", port), Handler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}/hook"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def frames(self):
        return [post.frame for post in self.posts]

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class OldBroker:
    """Speaks just enough MQTT 3.1.1. It gives `to_version_5` for a login in that, and hangs up if that is None."""

    REFUSAL, ACCEPTANCE = b"\x20\x02\x00\x01", b"\x20\x02\x00\x00"

    def __init__(self, to_version_5=REFUSAL, chokes_on=None):
        self.frames = []
        self._to_version_5, self._chokes_on = to_version_5, chokes_on
        self._server = socket.create_server(("127.0.0.1", 0))
        self.url = f"mqtt://127.0.0.1:{self._server.getsockname()[1]}/t"
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self):
        while self._server.fileno() >= 0:
            with contextlib.suppress(OSError), self._server.accept()[0] as peer, peer.makefile("rb") as stream:
                while (head := stream.read(1)) and self._answer(head[0] >> 4, self._rest(stream), peer):
                    pass

    @staticmethod
    def _rest(stream):
        size = shift = 0
        while (byte := stream.read(1)[0]) >= 128:
            size, shift = size | (byte & 127) << shift, shift + 7
        return stream.read(size | byte << shift)

    def _answer(self, kind, packet, peer):
        connect, publish = 1, 3
        if kind == connect:
            reply = self.ACCEPTANCE if packet[6] == 4 else self._to_version_5
            peer.sendall(reply or b"")
            return reply not in (None, self.REFUSAL)
        start = 2 + int.from_bytes(packet[:2])
        if kind != publish:
            return False
        if (payload := packet[start + 2 :]).startswith(b"{"):
            if (frame := json.loads(payload)["frame"]) == self._chokes_on:
                return False
            self.frames.append(frame)
        peer.sendall(b"\x40\x02" + packet[start : start + 2])
        return True

    def close(self):
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()
