"""What the first process does when no supervisor writes `launch` and `exit`."""

from __future__ import annotations

import os
import sys

from . import command, journal


def _service() -> str:
    for variable in ("LASTGASP_SERVICE", "OTEL_SERVICE_NAME", "DD_SERVICE"):
        if os.environ.get(variable):
            return os.environ[variable]
    name = os.path.basename((command.own_script() or "python").removesuffix("/__main__.py")).removesuffix(".py")
    module = command.app_module(sys.argv[1:]) if name in command.RUNNERS else None
    return module or name


def launch() -> None:
    """Opens the journal, writes `launch`, and has children join the same file."""
    identity = os.urandom(16).hex()
    path = os.path.abspath(os.environ["LASTGASP_JOURNAL"])
    if os.path.isdir(path):
        path = os.path.join(path, f"{identity}.jsonl")
    start = os.path.getsize(path) if os.path.exists(path) else 0
    journal.use(path, start)
    version = os.environ.get("LASTGASP_SERVICE_VERSION") or os.environ.get("DD_VERSION") or None
    fields = {"v": 1, "id": identity, "service": _service(), "instance": os.uname().nodename, "version": version}
    journal.write("launch", fields)
    os.environ.update(LASTGASP_JOURNAL=path, LASTGASP_JOURNAL_OWNER=str(os.getpid()), LASTGASP_JOURNAL_START=str(start))
    # The owner is not among a child's ancestors, so this tells the child that the app started it.
    os.environ["LASTGASP_PROBE_HELPER"] = "1"
