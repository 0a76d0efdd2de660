"""A web server on loopback that misbehaves on request. It prints its port when ready, and then each request.

The lines of NAME.script say how to answer the next requests for the file NAME, one each: a status such as `503`,
`cut BYTES`, `serve OTHER_NAME` or `redirect URL`. A line that begins with `always` is never used up.
"""

import argparse
import collections
import contextlib
import http.server
import re
import select
import socket
import socketserver
import ssl
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("folder", type=Path)
parser.add_argument("--no-ranges", action="store_true")
parser.add_argument("--no-lengths", choices=["chunked", "close"], help="how replies end instead")
parser.add_argument("--certificate", help="a PEM file that holds the key too")
parser.add_argument("--relay", type=int, help="serves nothing itself, but passes all on to this port")
arguments = parser.parse_args()
requests: collections.Counter[str] = collections.Counter()


def next_action(name: str) -> list[str]:
    script = arguments.folder / f"{name}.script"
    for number, line in enumerate(script.read_text().splitlines() if script.exists() else []):
        if number == requests[name] or line.startswith("always "):
            return line.removeprefix("always ").split()
    return ["serve", name]


class Files(http.server.BaseHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass

    def reply(self, status: int, body: bytes = b"", cut: int | None = None, **headers: str) -> None:
        if arguments.no_lengths == "chunked":
            self.protocol_version, headers["Transfer_Encoding"] = "HTTP/1.1", "chunked"
            chunks = [body[first : first + 700] for first in range(0, len(body), 700)]
            body = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in [*chunks, b""])
        elif not arguments.no_lengths:
            headers["Content_Length"] = str(len(body))
        self.send_response(status)
        for key, value in headers.items():
            self.send_header(key.replace("_", "-"), value)
        self.end_headers()
        with contextlib.suppress(OSError):
            self.wfile.write(body[:cut])

    def do_GET(self) -> None:
        print("GET", self.path, flush=True)
        name = self.path.partition("?")[0].lstrip("/")
        verb, *rest = next_action(name)
        requests[name] += 1
        if verb.isdigit():
            return self.reply(int(verb))
        if verb == "redirect":
            return self.reply(302, Location=rest[0])
        try:
            body = (arguments.folder / (rest[0] if verb == "serve" else name)).read_bytes()
        except OSError:
            return self.reply(404)
        cut = int(rest[0]) if verb == "cut" else None
        asked = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        if not asked or arguments.no_ranges:
            return self.reply(200, body, cut)
        first, last = int(asked[1]), int(asked[2] or len(body) - 1)
        return self.reply(206, body[first : last + 1], cut, Content_Range=f"bytes {first}-{last}/{len(body)}")


class Relay(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", arguments.relay)) as server:
            other = {self.request: server, server: self.request}
            while True:
                sender = select.select(list(other), [], [])[0][0]
                if not (data := sender.recv(1 << 16)):
                    return
                if sender is self.request:
                    print("RELAYED", flush=True)
                other[sender].sendall(data)


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def handle_error(self, *_: object) -> None:
        """Clients hang up on certificates that they do not trust."""


server = Server(("127.0.0.1", 0), Relay if arguments.relay else Files)
if arguments.certificate:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(arguments.certificate)
    server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_address[1], flush=True)
server.serve_forever()
