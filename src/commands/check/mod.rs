//! `lastgasp check`: starts the app, puts work in flight, sends the stop signal and reports.

mod arguments;
mod connection;
mod driver;
mod exercise;
mod load;
mod progress;
mod ready;
mod repeat;
mod requests;
mod target;

use anyhow::{Context, anyhow};
pub(super) use arguments::CheckArguments;
use driver::Driver;
use repeat::Runs;
use tokio::sync::watch;
use tokio::task::LocalSet;

use crate::console::say;
use crate::export::Report;
use crate::journal::{Settings, Supervisor};
use crate::supervisor::{Ended, Milestone, Policy, Signals, Streams, remote_control};

/// How far a run has come. It never goes back.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum RehearsalStage {
    LeadingUp,
    /// The signal has been ordered, and may or may not have been sent.
    Signalling,
    Stopping,
    Ended,
    /// The app was killed, with no shutdown.
    CalledOff,
}

enum Rehearsed {
    Reported(Box<Report>),
    /// This signal called it off.
    Interrupted(i32),
}

impl CheckArguments {
    pub(super) fn execute(self) -> anyhow::Result<u8> {
        let signals = Signals::block();
        let mut runs = Runs::default();
        for number in 1..=self.repeat {
            let run = format!("run {number} of {}", self.repeat);
            if self.repeat > 1 {
                progress::show(&run);
            }
            match self.rehearse(signals) {
                Ok(Rehearsed::Reported(report)) => runs.add(*report, &self.output),
                Ok(Rehearsed::Interrupted(signal)) => return Ok(128 + signal as u8),
                // The fault may be why the app does not start again.
                Err(error) if runs.has_fault() => {
                    say(format_args!("{run}: {error:#}"));
                    break;
                }
                Err(error) if number > 1 => return Err(error.context(run)),
                Err(error) => return Err(error),
            }
        }
        let report = runs.worst().context("there was no run")?;
        report.limits.misfires.iter().for_each(say);
        self.output.print(&report)
    }

    fn rehearse(&self, signals: Signals) -> anyhow::Result<Rehearsed> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.context("cannot start a runtime")?;
        let (remote, orders) = remote_control().context("cannot make a pipe")?;
        let spec = self.app.spec(Supervisor::Check, Settings::default());
        let wants_probe = spec.loads_probes;
        let prepared = spec.prepare(None);
        prepared.warnings.iter().for_each(say);
        if wants_probe && let Some(why) = &prepared.probe_skipped {
            say(format_args!("probe skipped: {why:#}"));
        }
        let journal = prepared.journal.as_ref().map_err(|error| anyhow!("cannot open a journal: {error}"))?;
        let app = prepared.start(signals, Streams::Aside)?;

        let policy = Policy {
            deadline: Some(self.deadline),
            surveys_before_signal: true,
            waits_for_long_dumps: true,
            kills_leftovers: true,
            ..Policy::default()
        };
        let stage = watch::Sender::new(RehearsalStage::LeadingUp);
        let driver = Driver { arguments: self, prepared: &prepared, journal, remote: &remote, signals, stage: &stage };
        let on_milestone = |milestone| {
            if milestone == Milestone::ShutdownBegan {
                driver.advance(RehearsalStage::Stopping);
            }
        };
        let (ended, driven) = std::thread::scope(|scope| {
            let driving = scope.spawn(|| LocalSet::new().block_on(&runtime, driver.drive()));
            let ended = app.watch(policy, Some(&orders), on_milestone);
            driver.advance(if matches!(ended, Ended::Exited(_)) {
                RehearsalStage::Ended
            } else {
                RehearsalStage::CalledOff
            });
            (ended, driving.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        runtime.shutdown_background();
        let content = journal.read();
        journal.remove(true);
        if let Some(signal) = driven? {
            return Ok(Rehearsed::Interrupted(signal));
        }
        match ended {
            Ended::Interrupted(signal) => Ok(Rehearsed::Interrupted(signal)),
            Ended::Exited(status) => match Report::of(&content?) {
                Some(report) => Ok(Rehearsed::Reported(Box::new(report))),
                None => Err(anyhow!("the app ended with status {status} before the signal")),
            },
        }
    }
}
