"""Masks each `kind:text` in the file `texts` with the Python probe's interpreter. U+001E separates them."""

import runpy
import shutil
from pathlib import Path

# It reads the rules from its own directory.
source = Path(__file__).parents[2] / "src/runtimes/python/probe/_lastgasp/masking.py"
mask = runpy.run_path(shutil.copy(source, "."))["mask"]
texts = Path("texts").read_bytes().decode().split("\x1e")
Path("masked").write_bytes("\x1e".join(mask(*text.split(":", 1)) for text in texts).encode())
