"""An aiohttp service. FAULT picks what goes wrong in its clean-up."""

import asyncio
import os

from aiohttp import web

FAULT = os.environ.get("FAULT")


async def health(request):
    return web.Response()


async def slow(request):
    print("working", flush=True)
    await asyncio.sleep(int(request.query.get("ms", 0)) / 1000)
    if request.path == "/fail":
        raise ConnectionError("the cache is closed")
    return web.Response(text="done")


async def close_sockets(app):
    await asyncio.sleep(0.05)


async def close_cache(app):
    if FAULT == "raises":
        raise ConnectionError("the cache is gone")


async def database(app):
    yield
    await asyncio.sleep(3600 if FAULT == "hangs" else 0.1)


app = web.Application()
app.add_routes([web.get("/health", health), web.get("/slow", slow), web.get("/fail", slow)])
app.on_shutdown.append(close_sockets)
app.on_cleanup.append(close_cache)
app.cleanup_ctx.append(database)
web.run_app(app, host="127.0.0.1", port=int(os.environ["PORT"]), shutdown_timeout=float(os.environ.get("GRACE", 30)))
