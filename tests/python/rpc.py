"""A gRPC service that gives its calls GRACE seconds to finish. With the argument `call`, a client of it."""

import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc

ADDRESS = f"127.0.0.1:{os.environ['PORT']}"


def price(request, context):
    print("pricing", flush=True)
    time.sleep(1.5)
    return b"7"


def serve():
    stopping = threading.Event()
    server = grpc.server(ThreadPoolExecutor(4))
    methods = {"Price": grpc.unary_unary_rpc_method_handler(price)}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("shop.Prices", methods)])
    server.add_insecure_port(ADDRESS)
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    server.start()
    print("ready", flush=True)
    stopping.wait()
    server.stop(float(os.environ["GRACE"])).wait()


if sys.argv[1:] == ["call"]:
    grpc.insecure_channel(ADDRESS, [("grpc.enable_http_proxy", 0)]).unary_unary("/shop.Prices/Price")(b"")
else:
    serve()
