"""Answers /fast at once and /slow once a file named `go` exists. On SIGTERM it does what its argument says."""

import os
import signal
import socket
import sys
import threading
import time

style = sys.argv[1]
listener = socket.create_server(("127.0.0.1", 0), backlog=512)
requests = []


def say(text):
    os.write(1, f"{text}\n".encode())


def serve(connection):
    while request := connection.recv(4096):
        if request.startswith(b"<log>"):
            say("got a line")
            continue
        if b"/slow" in request:
            requests.append(connection)
            say("got a slow one")
            while not os.path.exists("go"):
                time.sleep(0.01)
        connection.sendall(b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n")
        if connection in requests:
            requests.remove(connection)


def stop(*_):
    say("stopping")
    while style == "drains" and requests:
        time.sleep(0.01)
    while style == "exits-when-told" and not os.path.exists("exit"):
        time.sleep(0.01)
    os._exit(0)


signal.signal(signal.SIGTERM, stop)
signal.signal(signal.SIGQUIT, stop)
say(f"port {listener.getsockname()[1]}\nready as {os.getpid()}")
while style == "never-accepts":
    signal.pause()
while True:
    accepted = listener.accept()[0]
    if style == "never-reads":
        requests.append(accepted)
    else:
        threading.Thread(target=serve, args=[accepted], daemon=True).start()
    say("accepted")
