"""A WSGI app that holds each request for `?ms=`. Run by itself, it is a backend for a proxy."""

import os
import time
from socketserver import ThreadingMixIn
from urllib.parse import parse_qs
from wsgiref.simple_server import WSGIServer, make_server


def work(environ, start_response):
    os.write(1, b"holding\n")
    time.sleep(int(parse_qs(environ["QUERY_STRING"])["ms"][0]) / 1000)
    start_response("200 OK", [("Content-Length", "2")])
    return [b"ok"]


class Backend(ThreadingMixIn, WSGIServer):
    request_queue_size = 64


if __name__ == "__main__":
    server = make_server("127.0.0.1", int(os.environ["BACKEND_PORT"]), work, Backend)
    print("listening", flush=True)
    server.serve_forever()
