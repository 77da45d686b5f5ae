//! Fixes in Go's terms.

use crate::runtimes::Advice;

const BOUND_THE_WAIT: &str = "Give that wait a way out: select on the shutdown's context beside it, close a channel \
                              instead of sending on it, and hold no lock while waiting. Pass Shutdown a context with \
                              a timeout.";

pub(super) const ADVICE: &[(Advice, &str)] = &[
    (
        Advice::AddHandler,
        "Wait for {} with signal.NotifyContext, then call Shutdown on the server and return from main once it has \
         returned.",
    ),
    (Advice::BoundTheWait, BOUND_THE_WAIT),
    (Advice::ReleaseHolder, BOUND_THE_WAIT),
    (
        Advice::StopInHandler,
        "signal.Notify replaces the default action, so the app has to stop itself: call Shutdown on the server, finish \
         the clean-up, then return from main.",
    ),
    (
        Advice::WaitForRequests,
        "Return from main only after Shutdown has returned: ListenAndServe returns as soon as Shutdown begins. Have \
         long requests end when the shutdown begins.",
    ),
];
