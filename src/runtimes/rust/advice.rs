//! Fixes in the runner's terms.

use crate::runtimes::Advice;

pub(super) const ADVICE: &[(Advice, &str)] = &[
    (
        Advice::CleanUpBeforeExit,
        "Await Runner::wait or Runner::shutdown before main returns or calls process::exit. Look for another signal \
         listener or a select that ends main first.",
    ),
    (Advice::MendTask, "Correct the error. If the service can do without this task, register it with Step::optional."),
    (
        Advice::OneListener,
        "Remove the tokio::signal listener, and await Runner::stopping or a step's token instead. Give actix's \
         HttpServer a shutdown_signal.",
    ),
    (
        Advice::MoveBlockingCall,
        "Give the blocking call a time limit of its own. In a task, move it to spawn_blocking; in a dispose, use \
         Step::dispose_blocking.",
    ),
    (
        Advice::WaitForJobs,
        "Give the tracker's step a timeout that its longest job fits. Run whatever feeds the tracker with Step::spawn, \
         in the same phase or an earlier one.",
    ),
    (
        Advice::ReleaseHolder,
        "Return from main once the runner has finished, and stop each blocking task in a step: a tokio runtime that is \
         dropped waits for them. Or end with Runtime::shutdown_background.",
    ),
];
