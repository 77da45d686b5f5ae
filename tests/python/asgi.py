"""A FastAPI service. FAULT picks what goes wrong in its lifespan."""

import asyncio
import os
import time
from contextlib import asynccontextmanager

from fastapi import APIRouter, FastAPI

FAULT = os.environ.get("FAULT")


class Worker:
    async def stop(self):
        await asyncio.sleep(0.3)


class Pool:
    async def close(self):
        if FAULT == "raises":
            raise ConnectionError("the pool is gone")
        await asyncio.sleep(3600 if FAULT == "hangs" else 0.15)


@asynccontextmanager
async def lifespan(app):
    worker = Worker()
    pool = Pool()
    yield
    await worker.stop()
    await pool.close()
    print("closed", flush=True)


app = FastAPI(lifespan=lifespan)
router = APIRouter()


@app.middleware("http")
async def tag(request, call_next):
    return await call_next(request)


@router.get("/health")
async def health():
    return "ok"


@router.get("/slow")
async def slow(ms: int):
    print("working", flush=True)
    await asyncio.sleep(ms / 1000)


@router.get("/blocking")
def blocking(ms: int):
    print("working", flush=True)
    time.sleep(ms / 1000)


@router.get("/fail")
async def fail(ms: int):
    print("working", flush=True)
    await asyncio.sleep(ms / 1000)
    raise ConnectionError("the cache is closed")


app.include_router(router)
