"""The lastgasp probe. It records facts, judges nothing and never changes the app.

`startup` and what it imports run in every process. `shutdown` and what it imports are loaded when a shutdown begins.
No module imports `typing`, `json` or `threading`: they are slow to load, and gevent must be the first to see the last.
"""
