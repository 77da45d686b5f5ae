//! Fixes in the runner's terms.

use crate::runtimes::Advice;

pub(super) const ADVICE: &[(Advice, &str)] = &[
    (
        Advice::CleanUpBeforeExit,
        "Await Runner::wait or Runner::shutdown before main returns or calls process::exit. Look for another signal \
         listener or a select that ends main first.",
    ),
    (
        Advice::ReleaseHolder,
        "Return from main once the runner has finished, and stop each blocking task in a step: a tokio runtime that is \
         dropped waits for them. Or end with Runtime::shutdown_background.",
    ),
];
