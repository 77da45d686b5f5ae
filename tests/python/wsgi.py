"""A Flask service."""

import atexit
import os
import signal
import socket
import sys
import time

from flask import Flask, request

app = Flask(__name__)
app.get("/health")(lambda: "ok")


@atexit.register
def release_lease():
    time.sleep(0.05)


@app.get("/slow")
def slow():
    print("working", flush=True)
    time.sleep(int(request.args["ms"]) / 1000)
    return "done"


@app.get("/fail")
def fail():
    slow()
    raise ConnectionError("the cache is closed")


@app.get("/blocking")
def blocking():
    """gunicorn has the kernel restart this read, so no handler runs until it returns."""
    print("working", flush=True)
    ours, _theirs = socket.socketpair()
    return ours.recv(1)


def stop_after(seconds):
    time.sleep(seconds)
    sys.exit(0)


if __name__ == "__main__":
    # This server waits for no request.
    signal.signal(signal.SIGTERM, lambda *_: stop_after(float(os.environ["GRACE"])))
    app.run("127.0.0.1", int(os.environ["PORT"]))
