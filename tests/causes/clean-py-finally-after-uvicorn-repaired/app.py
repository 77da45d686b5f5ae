import os
import signal
import sys

import uvicorn
from fastapi import FastAPI

app = FastAPI()
app.get("/health")(lambda: "ok")


def close_browser():
    print("browser closed", flush=True)


def serve():
    try:
        uvicorn.run(app, host="127.0.0.1", port=int(os.environ["PORT"]))
    finally:
        close_browser()


signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
serve()
