"""Copy this file into your app. It has no dependencies, and does nothing where lastgasp is absent."""

from __future__ import annotations

import sys


class step:
    """Times a block of clean-up, in plain or async code. A step that starts inside another is its child.

    `name` is the component. It becomes a metric label, so keep ids out of it.
    `timeout` is in seconds. A step that takes longer is reported, not stopped.
    `instance` tells apart several things of one name, such as a pool's workers.
    """

    def __init__(self, name: str, *, timeout: float | None = None, instance: object = None) -> None:
        self._description = (name, timeout, instance)

    def __enter__(self) -> None:
        start = getattr(sys.modules.get("_lastgasp.startup"), "step", None)
        self._finish = start(*self._description) if start else None

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._finish:
            self._finish(error)
