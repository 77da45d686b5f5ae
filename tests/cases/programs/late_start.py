"""Opens its port long before it takes connections or handles SIGTERM, as Tomcat does."""

import signal
import socket
import sys
import time

listener = socket.create_server(("127.0.0.1", 0))
time.sleep(1.5)
signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
print("started", flush=True)
while True:
    listener.accept()[0].close()
