"""What the probe knows of particular libraries. Each is patched when the shutdown begins, and not before."""

from __future__ import annotations

import sys

from .. import journal, masking

# A module that shows the library to be in use, and the probe's module for it.
_LIBRARIES = {
    "uvicorn.server": "uvicorn",
    "gunicorn.workers.base": "gunicorn",
    "aiohttp.web_protocol": "aiohttp",
    "http.server": "http_server",
    "grpc._server": "grpc",
    "celery.worker.state": "celery",
}


def watch() -> None:
    for module, name in _LIBRARIES.items():
        if module in sys.modules:
            try:
                __import__(f"{__name__}.{name}", fromlist=["watch"]).watch(sys.modules[module])
            except Exception as error:
                detail = masking.mask("error", f"{type(error).__name__}: {error}")
                journal.write("unobserved", {"what": name, "reason": "failed", "detail": detail})
