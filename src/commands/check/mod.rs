//! `lastgasp check`: starts the app, puts requests in flight, sends SIGTERM and reports.

mod arguments;
mod progress;
mod ready;
mod requests;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
pub(super) use arguments::CheckArguments;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::console::say;
use crate::export::Report;
use crate::journal::{Settings, Supervisor};
use crate::supervisor::{AppJournal, Ended, Order, Policy, Prepared, Remote, Signals, Streams, remote_control};

/// Once the app is dead its connections close at once; this only bounds one that a proxy holds.
const CONNECTIONS_CLOSE: Duration = Duration::from_millis(250);

enum Rehearsed {
    Reported(Box<Report>),
    /// This signal called it off.
    Interrupted(i32),
}

impl CheckArguments {
    pub(super) fn execute(self) -> anyhow::Result<u8> {
        match self.rehearse(Signals::block())? {
            Rehearsed::Reported(report) => self.output.print(&report),
            Rehearsed::Interrupted(signal) => Ok(128 + signal as u8),
        }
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
            kills_leftovers: true,
            ..Policy::default()
        };
        let app_gone = CancellationToken::new();
        let (ended, exercised) = std::thread::scope(|scope| {
            let exercise = scope.spawn(|| runtime.block_on(self.exercise(&prepared, journal, &remote, &app_gone)));
            let ended = app.watch(policy, Some(&orders), |_| {});
            app_gone.cancel();
            (ended, exercise.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        runtime.shutdown_background();
        let content = journal.read();
        journal.remove(true);
        exercised?;
        match ended {
            Ended::Interrupted(signal) => Ok(Rehearsed::Interrupted(signal)),
            Ended::Exited(status) => match Report::of(&content?) {
                Some(report) => Ok(Rehearsed::Reported(Box::new(report))),
                None => Err(anyhow!("the app ended with status {status} before the signal")),
            },
        }
    }

    /// Runs beside the init loop, which it steers through `remote`.
    async fn exercise(
        &self,
        prepared: &Prepared,
        journal: &Arc<AppJournal>,
        remote: &Remote,
        app_gone: &CancellationToken,
    ) -> anyhow::Result<()> {
        let mut connections = JoinSet::new();
        let lead_up = async {
            progress::show("waiting for the app to be ready");
            ready::wait(self).await?;
            prepared.look_at_sockets();
            for (id, target) in (0..).zip(&self.request) {
                progress::show(format_args!("sending {}", target.name()));
                connections.spawn(target.send(id, Arc::clone(journal)).await?);
            }
            tokio::time::sleep(self.signal_after).await;
            anyhow::Ok(())
        };
        let Some(led_up) = app_gone.run_until_cancelled(lead_up).await else { return Ok(()) };
        led_up.inspect_err(|_| remote.send(Order::Abort))?;
        remote.send(Order::Stop);
        app_gone.run_until_cancelled(progress::while_stopping(self.deadline)).await;
        app_gone.cancelled().await;
        let _ = tokio::time::timeout(CONNECTIONS_CLOSE, connections.join_all()).await;
        Ok(())
    }
}
