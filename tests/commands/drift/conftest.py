import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

CLIENT = """
import http.client, sys
connection = http.client.HTTPConnection("127.0.0.1", {port})
connection.request("GET", "/" + "/".join(sys.argv[1:]))
reply = connection.getresponse()
if reply.status != 200:
    sys.exit(f"error[HTTP_{{reply.status}}]")
sys.stdout.buffer.write(reply.read())
"""


class Upstream(ThreadingHTTPServer):
    """A loopback server. `replies` maps a path to a body, a status, or a function giving one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.replies, self.requests, self.closing = {}, [], threading.Event()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path[1:]
        self.server.requests.append((path, time.monotonic()))
        reply = self.server.replies.get(path, 404)
        reply = reply() if callable(reply) else reply
        if self.server.closing.is_set():
            return
        self.send_response(reply if isinstance(reply, int) else 200)
        self.end_headers()
        self.wfile.write(b"" if isinstance(reply, int) else reply.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def upstream(space):
    """The server, with a CLI at client.py that prints what it answers."""
    with Upstream() as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        space.write("client.py", CLIENT.format(port=server.server_port))
        yield server
        server.closing.set()
        server.shutdown()
