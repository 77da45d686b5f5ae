"""Prints the number of each signal that it gets, and exits with 7 on the last real-time one.

Signals wait in the kernel, lowest first, so all that were sent before that one have been printed.
"""

import os
import signal
import sys

name = sys.argv[1] if sys.argv[1:] else "app"
signals = signal.valid_signals()
signal.pthread_sigmask(signal.SIG_BLOCK, signals)
os.write(1, f"{name} ready as {os.getpid()}\n".encode())
while (got := signal.sigtimedwait(signals, 120)) and got.si_signo != signal.SIGRTMAX:
    os.write(1, f"{name} got {got.si_signo}\n".encode())
os.write(1, f"{name} done\n".encode())
sys.exit(7)
