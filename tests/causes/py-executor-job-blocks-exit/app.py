import asyncio
import os
import queue
import signal

commands = queue.Queue()


async def health(reader, writer):
    await reader.readuntil(b"\r\n\r\n")
    writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
    writer.close()


def next_command():
    return commands.get()


async def main():
    loop = asyncio.get_running_loop()
    stopping = asyncio.Event()
    loop.add_signal_handler(signal.SIGTERM, stopping.set)
    server = await asyncio.start_server(health, "127.0.0.1", int(os.environ["PORT"]))
    reading = loop.run_in_executor(None, next_command)
    await stopping.wait()
    server.close()
    reading.cancel()


asyncio.run(main())
