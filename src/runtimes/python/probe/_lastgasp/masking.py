"""Takes secrets out of text, by the rules that the Rust side uses."""

from __future__ import annotations

import os

_MAX_SCANNED_LENGTH = 4096
_MAX_LENGTH = 1024
_MIN_SECRET_LENGTH = 6

with open(os.path.join(os.path.dirname(__file__), "masking.txt"), "rb") as _file:
    _RULES = [line.split("\t") for line in _file.read().decode().splitlines() if line]


def _shorten(text: str, limit: int, gap: str) -> str:
    kept = (limit - len(gap)) // 2
    return text if len(text) <= limit else text[:kept] + gap + text[-kept:]


def _replace(text: str, find: str, keep: str, put: str) -> str:
    import re

    def replacement(match: re.Match[str]) -> str:
        return match[0] if keep and re.search(keep, match[0], re.ASCII) else (match[1] or "") + put + (match[2] or "")

    return re.sub(find, replacement, text, flags=re.ASCII)


def _secret_values() -> list[str]:
    import re

    finds = [find for kinds, _, find, _, _ in _RULES if kinds == "variable"]
    long = [(name, value) for name, value in os.environ.copy().items() if len(value) >= _MIN_SECRET_LENGTH]
    return [value for name, value in long if any(re.search(find, name, re.ASCII) for find in finds)]


def mask(kind: str, text: str) -> str:
    try:
        text = _shorten(text, _MAX_SCANNED_LENGTH, "\0")
        if kind == "error":
            for value in _secret_values():
                text = text.replace(value, "***")
        for kinds, needs, find, keep, put in _RULES:
            if kind in kinds.split() and (not needs or any(need in text.lower() for need in needs.split())):
                text = _replace(text, find, keep, put)
        return _shorten(text, _MAX_LENGTH, " [...] ")
    except Exception:
        return "***"
