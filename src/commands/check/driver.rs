//! Runs beside the init loop: puts work in flight, orders the signal, and follows the work to its end.

use std::sync::Arc;
use std::time::Duration;

use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::connection::Client;
use super::exercise::Exercise;
use super::load::Load;
use super::{CheckArguments, RehearsalStage, progress, ready, requests};
use crate::supervisor::{AppJournal, Order, Prepared, Remote, Signals};

/// Once the app is dead its connections close at once; this only bounds one that a proxy holds.
const CONNECTIONS_CLOSE: Duration = Duration::from_millis(500);

/// An `--exercise` has until the deadline to end, and at least this long after the app has.
const EXERCISE_ENDS: Duration = Duration::from_secs(2);

const INTERRUPTION_POLL: Duration = Duration::from_millis(50);

pub(super) struct Driver<'a> {
    pub arguments: &'a CheckArguments,
    pub prepared: &'a Prepared,
    pub journal: &'a Arc<AppJournal>,
    pub remote: &'a Remote,
    pub signals: Signals,
    pub stage: &'a watch::Sender<RehearsalStage>,
}

#[derive(Default)]
struct InFlight {
    connections: JoinSet<()>,
    exercises: JoinSet<Exercise>,
}

impl Driver<'_> {
    /// Gives the signal that called the rehearsal off after the app had ended, if one did.
    pub async fn drive(&self) -> anyhow::Result<Option<i32>> {
        let mut in_flight = InFlight::default();
        let Some(led_up) = self.while_app_runs(self.lead_up(&mut in_flight)).await else { return Ok(None) };
        led_up.inspect_err(|_| self.remote.send(Order::Abort))?;

        self.advance(RehearsalStage::Signalling);
        // The load writes down what it has in flight.
        tokio::task::yield_now().await;
        self.remote.send(Order::Stop);
        let deadline = Instant::now() + self.arguments.deadline;
        self.while_app_runs(progress::while_stopping(self.prepared.stop_signal, self.arguments.deadline)).await;
        self.while_app_runs(std::future::pending::<()>()).await;
        if *self.stage.borrow() == RehearsalStage::CalledOff {
            return Ok(None);
        }

        let _ = timeout(CONNECTIONS_CLOSE, in_flight.connections.join_all()).await;
        let exercises_end = timeout_at(deadline.max(Instant::now() + EXERCISE_ENDS), in_flight.exercises.join_all());
        tokio::select! {
            _ = exercises_end => Ok(None),
            signal = interruption() => signal.map(Some),
        }
    }

    async fn lead_up(&self, in_flight: &mut InFlight) -> anyhow::Result<()> {
        let arguments = self.arguments;
        progress::show("waiting for the app to be ready");
        ready::wait(arguments).await?;
        self.prepared.look_at_sockets();
        for target in &arguments.load {
            progress::show(format_args!("loading {}", target.name()));
            let load = Load::new(Client::new(target, &arguments.header), self.journal, self.stage.subscribe());
            in_flight.connections.spawn_local(load.start(arguments.readiness()).await?);
        }
        for (id, line) in (0..).zip(&arguments.exercise) {
            progress::show("starting --exercise");
            let exercise = Exercise::start(id, line, self.signals, self.journal).await?;
            in_flight.exercises.spawn_local(exercise.follow());
        }
        for target in &arguments.request {
            progress::show(format_args!("sending {}", target.name()));
            in_flight
                .connections
                .spawn_local(requests::send(Client::new(target, &arguments.header), self.journal).await?);
        }
        sleep(arguments.signal_after).await;
        Ok(())
    }

    /// The init loop's thread moves the stage on too.
    pub fn advance(&self, next: RehearsalStage) {
        self.stage.send_modify(|stage| *stage = next.max(*stage));
    }

    /// None if the app ended first.
    async fn while_app_runs<T>(&self, future: impl Future<Output = T>) -> Option<T> {
        let mut stage = self.stage.subscribe();
        tokio::select! {
            output = future => Some(output),
            _ = stage.wait_for(|&stage| stage >= RehearsalStage::Ended) => None,
        }
    }
}

/// Waits for Ctrl-C or its like, which the init loop is no longer there to take.
async fn interruption() -> anyhow::Result<i32> {
    let signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP, Signal::SIGQUIT]);
    let queue = SignalFd::with_flags(&signals, SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK)?;
    loop {
        if let Some(signal) = queue.read_signal()? {
            return Ok(signal.ssi_signo as i32);
        }
        sleep(INTERRUPTION_POLL).await;
    }
}
