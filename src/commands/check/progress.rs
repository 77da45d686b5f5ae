//! Tells a person at a terminal what the rehearsal is waiting for. Whole lines, as the app writes there too.

use std::fmt::Display;
use std::io::{IsTerminal, stderr};
use std::time::Duration;

use crate::console::say;
use crate::journal::signal_name;
use crate::timeline::span;

const REMINDER: Duration = Duration::from_secs(3);

pub(super) fn show(message: impl Display) {
    if stderr().is_terminal() {
        say(message);
    }
}

pub(super) async fn while_stopping(signal: i32, deadline: Duration) {
    show(format_args!("sent {}; the app has {} to stop", signal_name(signal), span(deadline.as_secs_f64())));
    let mut left = deadline;
    while left > REMINDER {
        tokio::time::sleep(REMINDER).await;
        left -= REMINDER;
        show(format_args!("still running; {} left", span(left.as_secs_f64())));
    }
}
