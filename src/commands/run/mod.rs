//! `lastgasp run`: the supervisor, with the shipper and the server beside it. No failure of theirs reaches the app.

mod background;
mod backlog;
mod delivery;
mod gauges;
mod server;
mod services;
mod status_line;
mod summary;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Duration;

use background::Background;
use nix::sys::signal::Signal;
use services::Services;

use crate::console::say;
use crate::findings::LONGEST_HOLD;
use crate::hub::StateDirectory;
use crate::supervisor::{Ended, Plan, Policy, Prepared, Signals};

/// How long delivery may take after the app has ended. The rest of the 1.5 s is for leaving.
const DELIVERY_TIME: Duration = Duration::from_millis(1250);

/// When we leave whatever is stuck, such as a write to a dead disk.
const LAST_MOMENT: Duration = LONGEST_HOLD.saturating_sub(Duration::from_millis(100));

/// What `run` does besides supervising. Addresses are still text: a bad one must not keep the app from starting.
#[derive(Debug, Default)]
pub struct Options {
    /// The hub's URL.
    pub push: Option<String>,
    /// Where to serve metrics and probes.
    pub listen: Option<String>,
    /// Keeps totals, and journals that could not be delivered.
    pub state_directory: Option<PathBuf>,
    /// How long to wait at the end for a scrape.
    pub linger: Duration,
    /// The app's own readiness URL.
    pub ready: Option<String>,
    /// Where to write the JSON report.
    pub report: Option<PathBuf>,
}

impl Options {
    /// A sentence for each flag that can do nothing beside the others.
    fn idle_flags(&self) -> impl Iterator<Item = String> {
        let (lingers, serves) = (!self.linger.is_zero(), self.listen.is_some());
        let cases = [
            (self.ready.is_some() && !serves, "--ready does nothing without --listen"),
            (lingers && self.push.is_some(), "--linger does nothing with --push: the figures are on the hub"),
            (lingers && self.push.is_none() && !serves, "--linger does nothing without --listen"),
        ];
        cases.into_iter().filter(|(applies, _)| *applies).map(|(_, sentence)| sentence.to_owned())
    }
}

/// Runs the app, and gives its status.
pub fn run(plan: Plan, policy: Policy, options: &Options) -> i32 {
    let signals = Signals::block();
    let state = options.state_directory.as_deref().and_then(|path| StateDirectory::take(path).map_err(say).ok());
    let prepared = plan.prepare(state.as_ref().map(StateDirectory::journals).as_deref());
    let services = Services::new(options, state, &prepared);
    let app = match prepared.start(signals) {
        Ok(app) => app,
        Err((message, status)) => {
            say(message);
            return status;
        }
    };
    let background = contained(|| {
        prepared.recording.iter().for_each(|recording| recording.sweep());
        services.start()
    });
    let background = background.flatten();
    let policy = Policy { leave_within: Some(LAST_MOMENT), ..policy };
    let (Ended::Exited(status) | Ended::Interrupted(status)) =
        app.watch(policy, || background.iter().for_each(Background::begin));
    contained(|| finish(&prepared, background, options, signals, status));
    status
}

fn finish(prepared: &Prepared, background: Option<Background>, options: &Options, signals: Signals, status: i32) {
    background.iter().for_each(Background::finish);
    let Ok(recording) = &prepared.recording else { return };
    let had_shutdown = summary::write(recording, options.report.as_deref());
    let Some(background) = background else { return recording.remove(false) };
    recording.remove(background.wait_for_delivery());
    if had_shutdown && !options.linger.is_zero() {
        signals.exit_within(options.linger.saturating_add(LAST_MOMENT), status);
        // Nothing is left to lose, so whoever asks again need not wait.
        signals.exit_on(Signal::SIGTERM);
        signals.exit_on(Signal::SIGINT);
        background.linger(options.linger);
    }
}

/// A bug of ours must not cost the app its init or its status.
fn contained<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}
