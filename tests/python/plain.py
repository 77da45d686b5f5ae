"""Services that use only the standard library. The first argument names one. Each prints "ready" when it is."""

import asyncio
import atexit
import gc
import multiprocessing
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

stopping = threading.Event()


def say(*words):
    print(*words, flush=True)


def ready():
    say("ready")


def on_stop(handler):
    signal.signal(signal.SIGTERM, lambda *_: handler())


def idle():
    ready()
    while True:
        time.sleep(30)


class Store:
    def flush(self):
        time.sleep(0.4)
        say("flushed")

    def close(self):
        time.sleep(0.4)
        say("closed")

    async def aclose(self):
        await asyncio.sleep(0.4)
        say("closed")


store = Store()


# These stop correctly.


def loop_then_close():
    on_stop(stopping.set)
    ready()
    while not stopping.is_set():
        time.sleep(0.02)
    store.flush()
    store.close()


def exit_through_finally():
    on_stop(lambda: sys.exit(0))
    atexit.register(store.close)
    try:
        idle()
    finally:
        store.flush()


def interrupt_by_exception():
    class Stop(Exception):
        pass

    def interrupt():
        raise Stop

    on_stop(interrupt)
    try:
        idle()
    except Stop:
        store.close()


def keyboard_interrupt():
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        idle()
    except KeyboardInterrupt:
        store.close()


def close_then_die_of_signal():
    def stop():
        store.close()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.kill(os.getpid(), signal.SIGTERM)

    atexit.register(store.close)
    on_stop(stop)
    try:
        idle()
    finally:
        store.close()


def watchdogs():
    def give_up():
        time.sleep(20)
        os._exit(1)

    def stop():
        threading.Thread(target=give_up, daemon=True).start()
        timer = threading.Timer(20, os._exit, [1])
        timer.daemon = True
        timer.start()
        stopping.set()

    on_stop(stop)
    ready()
    stopping.wait()
    store.close()


def joined_workers():
    def consume():
        while not stopping.wait(0.02):
            pass
        store.flush()

    def heartbeat():
        while True:
            try:
                time.sleep(0.01)
            finally:
                time.sleep(0.02)

    on_stop(stopping.set)
    threading.Thread(target=heartbeat, daemon=True).start()
    workers = [threading.Thread(target=consume) for _ in range(2)]
    for worker in workers:
        worker.start()
    ready()
    for worker in workers:
        worker.join()


def executor_drains():
    on_stop(stopping.set)
    with ThreadPoolExecutor(1) as pool:
        ready()
        stopping.wait()
        pool.submit(store.flush)


def replaces_own_handler():
    on_stop(lambda: sys.exit(1))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    idle()


def displaced_by_library(style):
    sys.path.append("site-packages")
    import lame_duck

    on_stop(stopping.set)
    getattr(lame_duck, style)(ready)


def called_from_main_loop():
    displaced_by_library("calls_from_main_loop")


def called_from_timer():
    displaced_by_library("calls_from_timer")


def kept_and_never_called():
    displaced_by_library("keeps")


def dropped_beside_a_thread():
    threading.Thread(target=tick, daemon=True).start()
    displaced_by_library("drops")


def tick():
    while True:
        time.sleep(0.1)


def stops_its_children():
    on_stop(stopping.set)
    child = multiprocessing.Process(target=tick)
    child.start()
    tool = subprocess.Popen(["sleep", "30"])
    ready()
    stopping.wait()
    child.kill()
    child.join()
    tool.terminate()
    tool.wait()


def forks_a_worker():
    """Python warns of a fork in a process that has a second thread."""
    on_stop(stopping.set)
    if os.fork() == 0:
        on_stop(stopping.set)
        if os.fork() != 0:
            os.wait()
        os._exit(0)
    os.wait()
    ready()
    stopping.wait()


def traces_a_span():
    from opentelemetry import trace

    trace.get_tracer("plain").start_span("serving").end()
    loop_then_close()


def many_short_children():
    on_stop(lambda: sys.exit(0))
    for _ in range(5):
        subprocess.run([sys.executable, "-c", "import signal; signal.signal(signal.SIGTERM, print)"], check=True)
        if os.fork() == 0:
            sys.exit(0)
        os.wait()
    idle()


async def wait_for_signal():
    stop = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stop.set)
    # The other tasks get to start first.
    await asyncio.sleep(0)
    ready()
    await stop.wait()


async def poll():
    try:
        while True:
            await asyncio.sleep(30)
    finally:
        await store.aclose()


async def cancels_and_waits():
    poller = asyncio.create_task(poll())
    await wait_for_signal()
    poller.cancel()
    await asyncio.gather(poller, return_exceptions=True)
    await asyncio.gather(store.aclose(), store.aclose())


async def leaves_tasks_to_run():
    poller = asyncio.create_task(poll())
    await wait_for_signal()
    return poller


async def handles_its_errors():
    async def disconnect():
        raise ConnectionError("already closed")

    await wait_for_signal()
    await asyncio.gather(disconnect(), return_exceptions=True)
    try:
        await asyncio.wait_for(asyncio.sleep(30), 0.05)
    except asyncio.TimeoutError:
        say("gave up")


async def abandons_its_timers():
    async def limit():
        await asyncio.sleep(30)

    async def show_progress():
        while True:
            say("draining")
            await asyncio.sleep(1)

    await wait_for_signal()
    tasks = [asyncio.create_task(one()) for one in (store.aclose, limit, show_progress)]
    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)


async def cancels_everything():
    async def stop():
        others = [task for task in asyncio.all_tasks() if task is not asyncio.current_task()]
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGTERM, lambda: loop.create_task(stop()))
    ready()
    try:
        await asyncio.sleep(30)
    except asyncio.CancelledError:
        await store.aclose()


def declares_steps():
    sys.path.insert(0, os.path.join(os.path.dirname(__file__), "../../examples/python"))
    from step import step

    with step("reload"):
        on_stop(stopping.set)
    ready()
    stopping.wait()
    with step("stores", timeout=5):
        for name in ("orders", "users"):
            with step("store", instance=name):
                store.close()


def shows_what_it_sees():
    """Prints what a program could notice of the probe."""

    class Kept:
        leave = os._exit

        def __del__(self, write=os.write):
            write(1, b"released\n")

    def handler(number, frame):
        say("handler", number, frame.f_code.co_name, [thread.name for thread in threading.enumerate()])
        sys.exit(3)

    def serve():
        kept = Kept()
        try:
            idle()
        finally:
            store.close()
            del kept
            say("after release")

    globals()["kept_to_the_end"] = Kept()
    globals()["never_closed"] = open(os.dup(1), "w")
    globals()["never_closed"].write("flushed at the very end\n")
    say(signal.signal(signal.SIGTERM, handler), signal.getsignal(signal.SIGTERM) is handler)
    say(signal.signal(signal.SIGTERM, handler) is handler, signal.getsignal(signal.SIGINT))
    say(atexit.register(say, "second") is say, sys.exit, atexit.register, sys.gettrace(), sys.getprofile())
    atexit.register(store.flush)
    atexit.unregister(store.flush)
    atexit.register(say, "first")
    say([entry for entry in sys.path if "lastgasp" in entry], sys.dont_write_bytecode, gc.isenabled())
    for wrong in (lambda: signal.signal(signal.SIGKILL, handler), lambda: atexit.register(7)):
        try:
            wrong()
        except (OSError, TypeError) as error:
            say(type(error).__name__)
    serve()


def closes_descriptors():
    on_stop(stopping.set)
    os.closerange(3, 64)
    with open(os.environ["OWN_FILE"], "w"):
        ready()
        stopping.wait()
        store.close()


def churns():
    """Does what a long-lived worker does for each job, and prints how many objects that leaves."""

    async def job():
        await asyncio.sleep(0)

    def round_of_jobs():
        for _ in range(300):
            asyncio.run(job())
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            atexit.register(say)
            atexit.unregister(say)
        gc.collect()
        return len(gc.get_objects())

    before = round_of_jobs()
    say("grew" if round_of_jobs() - before > 50 else "steady")
    idle()


# These do not.


def ignores_its_flag():
    on_stop(stopping.set)
    ready()
    queue.Queue().get()


def holds_the_interpreter():
    on_stop(stopping.set)
    ready()
    stopping.wait()
    say(sum(range(10**12)))


def queue_is_never_read():
    on_stop(lambda: sys.exit(0))
    globals()["results"] = multiprocessing.Queue()
    globals()["results"].put("x" * 1_000_000)
    idle()


def thread_lingers():
    on_stop(lambda: sys.exit(0))
    threading.Thread(target=tick).start()
    idle()


def child_lingers():
    on_stop(lambda: sys.exit(0))
    multiprocessing.Process(target=tick).start()
    idle()


def joins_stuck_thread():
    on_stop(stopping.set)
    worker = threading.Thread(target=tick, daemon=True)
    worker.start()
    ready()
    stopping.wait()
    worker.join()


def upload_logs():
    raise ConnectionError("postgres://app:hunter2secret@db/logs refused")


def atexit_raises():
    on_stop(lambda: sys.exit(0))
    atexit.register(upload_logs)
    idle()


def handler_raises():
    on_stop(lambda: store.disconnect())
    idle()


def exits_past_cleanup():
    on_stop(lambda: os._exit(0))
    atexit.register(store.flush)
    idle()


def finally_without_handler():
    try:
        idle()
    finally:
        store.flush()


def cuts_its_thread():
    def stop():
        threading.Thread(target=store.flush, daemon=True).start()
        sys.exit(0)

    on_stop(stop)
    idle()


def cancels_then_stops():
    def stop():
        task.cancel()
        loop.stop()

    loop = asyncio.new_event_loop()
    task = loop.create_task(poll())
    loop.add_signal_handler(signal.SIGTERM, stop)
    loop.call_soon(ready)
    loop.run_forever()


async def returns_before_cleanup():
    async def stop():
        done.set()
        await store.aclose()

    done = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, lambda: asyncio.create_task(stop()))
    ready()
    await done.wait()


async def cleanup_task_raises():
    async def stop():
        done.set()
        upload_logs()

    done = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, lambda: asyncio.create_task(stop()))
    ready()
    await done.wait()
    await store.aclose()


async def task_outlives_main():
    async def stubborn():
        while True:
            try:
                await asyncio.sleep(30)
            except asyncio.CancelledError:
                say("retrying")

    task = asyncio.create_task(stubborn())
    await wait_for_signal()
    return task


if __name__ == "__main__":
    started = globals()[sys.argv[1]]()
    if started is not None:
        asyncio.run(started)
