import asyncio
import os
import signal


async def health(reader, writer):
    await reader.readuntil(b"\r\n\r\n")
    writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
    writer.close()


async def leave_session():
    await asyncio.sleep(0.2)
    print("left", flush=True)


async def session():
    try:
        await asyncio.sleep(3600)
    finally:
        await leave_session()


async def stop():
    task.cancel()
    await asyncio.sleep(0)
    loop.stop()


loop = asyncio.new_event_loop()
loop.run_until_complete(asyncio.start_server(health, "127.0.0.1", int(os.environ["PORT"])))
task = loop.create_task(session())
loop.add_signal_handler(signal.SIGTERM, lambda: loop.create_task(stop()))
loop.run_forever()
