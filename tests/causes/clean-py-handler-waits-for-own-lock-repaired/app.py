import os
import signal
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

state_lock = threading.RLock()


class Health(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()


def save_state():
    with state_lock:
        print("saved", flush=True)


def stop(signum, frame):
    save_state()
    sys.exit(0)


signal.signal(signal.SIGTERM, stop)
server = HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Health)
threading.Thread(target=server.serve_forever, daemon=True).start()
while True:
    with state_lock:
        time.sleep(30)
