import os
import signal
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer


class Health(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()


def stop_serving(signum, frame):
    server.shutdown()


helpers = ThreadPoolExecutor()
server = HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Health)
signal.signal(signal.SIGTERM, stop_serving)
server.serve_forever()
server.server_close()
