import os
import time

import uvicorn
from fastapi import BackgroundTasks, FastAPI

app = FastAPI()
app.get("/health")(lambda: "ok")


def send_invoices():
    time.sleep(60)


@app.post("/invoices")
async def invoices(background: BackgroundTasks):
    background.add_task(send_invoices)


uvicorn.run(app, host="127.0.0.1", port=int(os.environ["PORT"]))
