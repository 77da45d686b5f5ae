"""Reads command lines: what a process runs, and which installed package is the app."""

from __future__ import annotations

import os
import sys

# These run an app that their arguments name. As in src/runtimes/python/command.rs.
RUNNERS = "uvicorn gunicorn hypercorn daphne granian waitress waitress-serve celery flask fastapi rq arq".split()
# These are no app either, although a command may start with one.
_TOOLS = ("aiohttp", "django", "opentelemetry", "ddtrace", "newrelic", "poetry", "pipenv", "pdm", "hatch")

_MAX_CONSOLE_SCRIPT_BYTES = 1024


def read(path: str, limit: int = 1 << 16) -> str:
    try:
        with open(path, "rb") as file:
            return file.read(limit).decode(errors="replace")
    except OSError:
        return ""


def arguments_of(pid: int) -> list[str]:
    return read(f"/proc/{pid}/cmdline").split("\0")


def script_in(arguments: list[str]) -> str | None:
    """The file or module that an interpreter's command line runs."""
    rest = iter(arguments[1:])
    for argument in rest:
        if not argument.startswith("-"):
            return argument or None
        flags = argument[1:].lstrip("bBdEiIOPqRsSuvx")
        if flags.startswith("m"):
            return flags[1:] or next(rest, None)
        if flags.startswith("c") or argument == "-":
            return None
        if flags in ("W", "X", "-check-hash-based-pycs"):
            next(rest, None)
    return None


def app_module(arguments: list[str]) -> str | None:
    """The module in `orders.api:app`, or after Celery's `-A` or Flask's `--app`."""
    for position, argument in enumerate(arguments):
        before = arguments[position - 1] if position else ""
        module, colon, attribute = argument.removeprefix("--app=").partition(":")
        is_flagged = before in ("-A", "--app") or argument.startswith("--app=")
        is_target = bool(colon) and attribute.partition("(")[0].replace(".", "").isidentifier()
        is_value = before in ("-c", "--config", "-b", "--bind", "-k", "--worker-class", "--loop")
        is_django = module.endswith((".wsgi", ".asgi"))
        if (is_flagged or is_target or is_django) and not is_value and module.replace(".", "").isidentifier():
            return module.removesuffix(".py")
    return None


def console_script_package(path: str) -> str | None:
    """The package that a script runs, if an installer generated that script."""
    text = read(path, _MAX_CONSOLE_SCRIPT_BYTES + 1)
    if len(text) > _MAX_CONSOLE_SCRIPT_BYTES or "sys.argv[0] = " not in text:
        return None
    imports = [line.split()[1] for line in text.splitlines() if line.startswith("from ")]
    return imports[-1].partition(".")[0] if imports else None


def is_app_package(package: str) -> bool:
    """Whether an installed package is the app: the command line names it, or the user does."""
    if package in os.environ.get("LASTGASP_PYTHON_PACKAGES", "").replace(",", " ").split():
        return True
    if package in RUNNERS or package in _TOOLS:
        return False
    # A child of multiprocessing is given its parent's arguments only once it runs.
    script = own_script() or sys.argv[0]
    if script not in _entry_packages:
        _entry_packages[script] = console_script_package(script) if "/" in script else script.partition(".")[0]
    return package in (_entry_packages[script], (app_module(sys.argv[1:]) or "").partition(".")[0])


_entry_packages: dict[str, str | None] = {}
_own_arguments: list[str] = getattr(sys, "orig_argv", [])[:] or arguments_of(os.getpid())


def own_script() -> str | None:
    return script_in(_own_arguments)


def ancestors(owner: int) -> list[dict[str, object]]:
    """The processes between this one and the journal's owner, nearest first."""
    found: list[dict[str, object]] = []
    pid = os.getppid()
    while owner != os.getpid() and pid not in (0, owner) and len(found) < 16:
        arguments = arguments_of(pid)
        program = os.path.basename(arguments[0])
        # A process that has set its title shows no interpreter.
        if " " in program or not program:
            program = os.path.basename(os.path.realpath(f"/proc/{pid}/exe"))
        script = script_in(arguments) if program.startswith(("python", "node")) or program.endswith("sh") else None
        is_file = script and os.path.isfile(os.path.join(f"/proc/{pid}/cwd", script))
        found.append({"pid": pid, "program": program, "script": script if is_file else None})
        fields = read(f"/proc/{pid}/stat").rpartition(")")[2].split()
        pid = int(fields[1]) if fields else 0
    return found
