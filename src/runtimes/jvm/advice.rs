//! Fixes in the JVM's terms.

use crate::runtimes::Advice;

pub(super) const ADVICE: &[(Advice, &str)] = &[
    (
        Advice::StartDirectly,
        "Start the JVM directly, or end the script with `exec java ...`, so that it gets the signal.",
    ),
    (
        Advice::AddHandler,
        "Add a shutdown hook, which the JVM runs on {}: stop taking work, wait for what is running, then close \
         resources. In Spring without Boot, call registerShutdownHook() on the context.",
    ),
    (
        Advice::BoundTheWait,
        "Interrupt or close what it waits for, or wait with a time limit: join(millis), awaitTermination, tryLock. \
         Never call System.exit from a hook or from a thread that a hook waits for: it blocks until the hooks have ended.",
    ),
    (
        Advice::MakeDisposeSafe,
        "Hooks run at the same time, so put clean-up that needs an order into one hook. Catch the errors that do not \
         matter when stopping, so that the clean-up after them still runs.",
    ),
    (
        Advice::AwaitStep,
        "The JVM halts as soon as its hooks have returned, whatever other threads do. Have a hook join this thread, \
         and call Runtime.halt only when all clean-up has ended.",
    ),
    (
        Advice::WaitForRequests,
        "Have a hook stop the server and wait for its requests. In Spring Boot, set server.shutdown=graceful.",
    ),
    (
        Advice::WaitForJobs,
        "Have a hook wait for it: call shutdown() and then awaitTermination() on the executor, or join the thread. On \
         a Spring executor, set waitForTasksToCompleteOnShutdown and awaitTerminationSeconds.",
    ),
    (
        Advice::ReleaseHolder,
        "Stop that thread or its executor in the shutdown, or make it a daemon. A signal handler of the app's own can \
         also end with System.exit.",
    ),
];
