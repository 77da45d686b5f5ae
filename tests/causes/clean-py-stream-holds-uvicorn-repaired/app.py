import asyncio
import os

import uvicorn
from fastapi import FastAPI
from fastapi.responses import StreamingResponse

app = FastAPI()
app.get("/health")(lambda: "ok")
server = uvicorn.Server(uvicorn.Config(app, host="127.0.0.1", port=int(os.environ["PORT"])))


async def price_feed():
    while not server.should_exit:
        yield "data: 1\n\n"
        await asyncio.sleep(0.2)


@app.get("/prices")
def prices():
    return StreamingResponse(price_feed(), media_type="text/event-stream")


server.run()
