//! Fixes in Python's terms.

use crate::runtimes::Advice;

pub(super) const ADVICE: &[(Advice, &str)] = &[
    (
        Advice::AddHandler,
        "Python runs no `finally` block and no atexit callback when it dies of {}. Set a handler with signal.signal() \
         that stops the work, or that calls sys.exit(0).",
    ),
    (
        Advice::ChainHandler,
        "A signal has one handler. Keep the one that signal.getsignal() gives and call it from yours, or move your \
         code into the server's own shutdown hook, such as its lifespan.",
    ),
    (
        Advice::ReachCleanup,
        "End the process by returning or with sys.exit(), after its servers have stopped: os._exit() and death by a \
         signal run no clean-up. uvicorn raises the signal again when it is done, so put its clean-up in the lifespan.",
    ),
    (
        Advice::StopInHandler,
        "A handler replaces the signal's default action, so it has to stop the app itself: raise SystemExit, or set \
         an event that the main loop waits on. Python resumes a blocking call after a handler returns.",
    ),
    (
        Advice::ReleaseHolder,
        "Give it a threading.Event or a sentinel that the shutdown sets, and let a cancelled task re-raise \
         CancelledError. A thread that needs no clean-up can be started with daemon=True.",
    ),
    (
        Advice::BoundTheWait,
        "End that wait when the shutdown begins, or give it a limit with asyncio.wait_for() or a timeout argument. A \
         signal handler must not wait for the main thread, which it has interrupted: set a flag there.",
    ),
    (
        Advice::AwaitStep,
        "Await the task or join the thread before the program ends. asyncio.run() cancels the tasks that are left, \
         and the interpreter does not wait for a daemon thread.",
    ),
    (
        Advice::WaitForRequests,
        "Let the server drain, and keep requests shorter than its limit: --timeout-graceful-shutdown in uvicorn, \
         --graceful-timeout in gunicorn, shutdown_timeout in aiohttp. End streaming responses when the shutdown begins.",
    ),
    (
        Advice::WaitForJobs,
        "Keep jobs shorter than the grace period, or let them stop early and be retried. In Celery, set acks_late so \
         that a task which is cut is delivered again.",
    ),
    (
        Advice::RaiseParentLimit,
        "Raise the time that {} gives its children to stop, or make the shutdown fit it. In gunicorn that is \
         --graceful-timeout, 30 s by default.",
    ),
];
