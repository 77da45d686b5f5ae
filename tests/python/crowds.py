"""Services that have more of something than the probe keeps. The first argument names one."""

import asyncio
import atexit
import os
import signal
import subprocess
import sys
import threading
import time

sys.path.insert(0, os.path.join(os.path.dirname(__file__), "../../examples/python"))
from step import step


def serve(stop):
    signal.signal(signal.SIGTERM, lambda *_: stop())
    print("ready", flush=True)
    while True:
        time.sleep(30)


def overrun():
    with step("database", timeout=0.01):
        time.sleep(0.05)


def many_steps(count, name, last):
    def stop():
        for index in range(count):
            with step(name, instance=index):
                pass
        last()
        sys.exit(0)

    serve(stop)


def steps_all_well():
    many_steps(5001, "worker", lambda: None)


def steps_then_overrun():
    many_steps(5000, "worker", overrun)


def full_journal_then_overrun():
    many_steps(3500, "worker" * 170, overrun)


def close(name, index):
    # The statement around a declared step is a step too, however brief.
    with step(name, instance=index):
        pass


def statements_then_failure():
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    print("ready", flush=True)
    stopping.wait()
    for index in range(130):
        close("reader", index)
        close("writer", index)
    overrun.commit()


def release():
    pass


class Session:
    def release(self):
        pass


def callbacks_come_and_go():
    for _ in range(100):
        atexit.register(release)
        atexit.unregister(release)
    atexit.register(release)
    serve(lambda: os._exit(0))


def callbacks_outlast(withdrawn):
    callbacks = [atexit.register(Session().release) for _ in range(200)]

    def stop():
        for callback in callbacks[:withdrawn]:
            atexit.unregister(callback)
        os._exit(0)

    serve(stop)


def last_callback_is_skipped():
    callbacks_outlast(199)


def every_callback_is_withdrawn():
    callbacks_outlast(200)


def start_encoder():
    return subprocess.Popen(["cat"], stdin=subprocess.PIPE)


def children_come_and_go():
    for _ in range(100):
        subprocess.Popen(["true"]).wait()
    encoder = start_encoder()
    serve(lambda: (encoder.communicate(), sys.exit(0)))


def requests_then_job():
    def stop():
        # No server is this quick, so the probe is told as its adapters tell it.
        work = sys.modules["_lastgasp.work"]
        for index in range(2100):
            work.Work(index, "GET /").end("failed")
        type("Job", (work.Work,), {"kind": "job", "component": "queue"})("job", "task invoice")
        os._exit(0)

    serve(stop)


async def tasks_everywhere():
    stopping = asyncio.Event()

    async def consume():
        await stopping.wait()

    async def close():
        await asyncio.sleep(0)
        release()

    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    consumers = [asyncio.create_task(consume()) for _ in range(40)]
    await asyncio.sleep(0)
    print("ready", flush=True)
    await stop.wait()
    stopping.set()
    await asyncio.gather(*consumers, *(close() for _ in range(200)))


if __name__ == "__main__":
    started = globals()[sys.argv[1]]()
    if started is not None:
        asyncio.run(started)
