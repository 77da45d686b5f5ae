import asyncio
import os
import signal
from contextlib import asynccontextmanager

import uvicorn
from fastapi import FastAPI


def notify_channels(previous):
    print("notified", flush=True)
    previous(signal.SIGTERM, None)


@asynccontextmanager
async def lifespan(app):
    previous = signal.getsignal(signal.SIGTERM)
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, notify_channels, previous)
    yield


app = FastAPI(lifespan=lifespan)
app.get("/health")(lambda: "ok")
uvicorn.run(app, host="127.0.0.1", port=int(os.environ["PORT"]))
