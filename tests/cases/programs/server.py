"""A threaded HTTP server. The argument names its way of stopping."""

import os
import signal
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlparse

style = sys.argv[1]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1" if style == "keeps-connections" else "HTTP/1.0"

    def do_GET(self):
        time.sleep(int(parse_qs(urlparse(self.path).query).get("ms", ["0"])[0]) / 1000)
        self.send_response(200)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *_):
        pass


def stop(*_):
    if style == "exits-at-once":
        os._exit(0)
    if style != "swallows":
        threading.Thread(target=server.shutdown).start()


if style != "no-handler":
    signal.signal(signal.SIGTERM, stop)
server = ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler)
server.daemon_threads = False
server.serve_forever(poll_interval=0.05)
server.server_close()
if style == "re-raises":
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.kill(os.getpid(), signal.SIGTERM)
