"""Runs a command, and keeps SIGTERM from it."""

import signal
import subprocess
import sys

signal.signal(signal.SIGTERM, lambda *_: None)
subprocess.run(sys.argv[1:], check=False)
