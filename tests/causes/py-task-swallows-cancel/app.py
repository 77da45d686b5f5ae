import asyncio
import os
from contextlib import asynccontextmanager, suppress

import uvicorn
from fastapi import FastAPI


async def ping_clients():
    while True:
        with suppress(BaseException):
            await asyncio.sleep(30)


@asynccontextmanager
async def lifespan(app):
    pinger = asyncio.create_task(ping_clients())
    yield
    pinger.cancel()
    await asyncio.gather(pinger, return_exceptions=True)


app = FastAPI(lifespan=lifespan)
app.get("/health")(lambda: "ok")
uvicorn.run(app, host="127.0.0.1", port=int(os.environ["PORT"]))
