"""A FastAPI service whose clean-up is a tight loop of the length given as its argument."""

import os
import sys
from contextlib import asynccontextmanager

import uvicorn
from fastapi import FastAPI


def checksum(rounds):
    total = 0
    for number in range(rounds):
        total = (total + number * number) % 65521
    return total


@asynccontextmanager
async def lifespan(app):
    print("started", flush=True)
    yield
    checksum(int(sys.argv[1]))


app = FastAPI(lifespan=lifespan)


@app.get("/orders/{number}")
async def order(number: int):
    return "shipped"


uvicorn.run(app, host="127.0.0.1", port=int(os.environ["PORT"]), log_level="warning")
