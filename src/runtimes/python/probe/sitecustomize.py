"""Starts the lastgasp probe, then runs the sitecustomize that it stands in front of.

Every Python that has this directory on its path runs this file, so it keeps to the syntax of 2.7.
"""

import os
import sys

_directory = os.path.dirname(os.path.abspath(__file__))
_supported = (
    (3, 9) <= sys.version_info < (3, 15)
    and sys.implementation.name == "cpython"
    # Without the GIL it is not safe to read another thread's frames.
    and "t" not in getattr(sys, "abiflags", "")
)

if _supported and os.environ.get("LASTGASP_JOURNAL") and "_lastgasp" not in sys.modules:
    _dont_write_bytecode = sys.dont_write_bytecode
    try:
        __import__("__future__")
        # The setting is meant for the app's files. Without a cache, each child would compile the probe again.
        sys.dont_write_bytecode = False
        __import__("_lastgasp.startup")
        sys.modules["_lastgasp.startup"].install()
    except Exception:
        pass
    finally:
        sys.dont_write_bytecode = _dont_write_bytecode

sys.path[:] = [_entry for _entry in sys.path if os.path.abspath(_entry) != _directory]
_this_module = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as _error:
    if getattr(_error, "name", "sitecustomize") != "sitecustomize":
        raise
finally:
    # The import that runs this file expects to find a module.
    sys.modules.setdefault("sitecustomize", _this_module)
