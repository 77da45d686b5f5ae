//! `lastgasp run`: the supervisor, with the shipper and the server beside it. No failure of theirs reaches the app.

mod arguments;
mod background;
mod backlog;
mod delivery;
mod gauges;
mod server;
mod services;
mod status_line;
mod summary;
mod time_left;

use std::cell::OnceCell;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub(super) use arguments::RunArguments;
use background::Background;
use services::Services;
use time_left::{INNER_WITHOUT_SHUTDOWN, LAST_MOMENT, TimeLeft};

use crate::console::say;
use crate::hub::StateDirectory;
use crate::journal::{Journal, signal_name};
use crate::supervisor::{AppJournal, Ended, ExitTimer, Milestone, Signals, Streams};

const TOO_LATE: &str = "no report: writing it would have held up the exit for over 1.5 s";

impl RunArguments {
    /// Runs the app, and gives its status.
    pub(super) fn execute(self) -> u8 {
        let signals = Signals::block();
        let state = self
            .state_dir
            .as_deref()
            .and_then(|path| StateDirectory::take(path).map_err(|error| say(format_args!("{error:#}"))).ok());
        let prepared = self.spec().prepare(state.as_ref().map(StateDirectory::journals).as_deref());
        let services = Services::new(&self, state, &prepared);
        let app = match prepared.start(signals, Streams::Shared) {
            Ok(app) => app,
            Err(error) => {
                say(&error);
                return error.status() as u8;
            }
        };
        let background = contained(|| {
            prepared.journal.iter().for_each(|journal| journal.sweep());
            services.start()
        });
        let background = background.flatten();
        // Arguments and probes have used memory that would otherwise stay ours for the app's whole life.
        // SAFETY: the call takes no pointer.
        #[cfg(target_env = "gnu")]
        unsafe {
            libc::malloc_trim(0)
        };

        let is_inner = prepared.journal.as_ref().is_ok_and(|journal| journal.is_shared());
        let whole_time = TimeLeft::whole(is_inner);
        let exit_timer = OnceCell::new();
        let ended = app.watch(self.policy(), None, |milestone| match milestone {
            Milestone::ShutdownBegan => background.iter().for_each(Background::begin),
            Milestone::StoppedByOtherSignal(signal) => self.tell_of_stop_signal(signal),
            Milestone::AppEnded(status) => {
                background.iter().for_each(|background| background.deliver_within(whole_time.for_delivery()));
                let arm = || ExitTimer::arm(whole_time.for_everything(), status);
                exit_timer.get_or_init(arm).set_last_words(Some(TOO_LATE));
            }
        });
        let (Ended::Exited(status) | Ended::Interrupted(status)) = ended;

        background.iter().for_each(Background::finish);
        let (Ok(journal), Some(exit_timer)) = (&prepared.journal, exit_timer.get()) else { return status as u8 };
        let shorten_to = |left: TimeLeft| {
            background.iter().for_each(|background| background.deliver_within(left.for_delivery()));
            exit_timer.reset(left.for_everything());
        };
        let had_shutdown = self.report(journal, |content| {
            whole_time.after_inner_supervisors(content).into_iter().for_each(shorten_to);
        });
        if is_inner && !had_shutdown {
            shorten_to(INNER_WITHOUT_SHUTDOWN);
        }
        exit_timer.set_last_words(None);
        journal.remove(background.as_ref().is_some_and(Background::wait_for_delivery));
        if had_shutdown && let (Some(background), Some(limit)) = (background, self.linger()) {
            exit_timer.reset(limit + LAST_MOMENT);
            // Nothing is left to lose, so whoever asks again need not wait.
            signals.exit_when_asked(status);
            background.linger(limit);
        }
        status as u8
    }

    fn tell_of_stop_signal(&self, signal: i32) {
        let flags = [("--drain-delay", self.drain_delay), ("--deadline", self.deadline)];
        let skipped: Vec<_> = flags.iter().filter(|(_, time)| time.is_some()).map(|(flag, _)| *flag).collect();
        if !skipped.is_empty() {
            let name = signal_name(signal);
            say(format_args!("{name} stopped the app without {}: pass --stop-signal {name}", skipped.join(" and ")));
        }
    }

    /// Returns whether there was a shutdown to report. `on_read` sees the journal first.
    fn report(&self, journal: &AppJournal, on_read: impl FnOnce(&Journal)) -> bool {
        let written = contained(|| summary::write(journal, &journal.read().inspect(on_read)?, self.report.as_deref()));
        written.unwrap_or_else(|| Err(anyhow::anyhow!("lastgasp failed"))).unwrap_or_else(|error| {
            say(format_args!("no report: {error:#}"));
            false
        })
    }
}

/// A bug of ours must not cost the app its init or its status.
fn contained<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}
