//! Phases, and how they share the deadline.

use std::time::Duration;

use super::Error;

/// A stage of the shutdown. Each phase starts when every step of the one before has ended.
///
/// The five constants come in the order listed. Place a phase of your own with
/// [`Builder::phase_before`](crate::Builder::phase_before) or [`Builder::phase_after`](crate::Builder::phase_after).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Phase(&'static str);

impl Phase {
    /// Tell the world to send no more work: leave service discovery, give up leases. The drain delay ends this phase.
    pub const READINESS: Self = Self("readiness");
    /// Finish the requests that were accepted.
    pub const TRAFFIC: Self = Self("traffic");
    /// Stop consumers, timers and background jobs.
    pub const WORKERS: Self = Self("workers");
    /// Flush and close what the requests and workers were using: pools, clients, files.
    pub const RESOURCES: Self = Self("resources");
    /// Flush logs and metrics.
    pub const TELEMETRY: Self = Self("telemetry");

    /// Comes after every other phase, so that the app's trace holds all their steps.
    pub(super) const TRACES: Self = Self("lastgasp traces");

    /// A phase of your own.
    pub const fn new(name: &'static str) -> Self {
        Self(name)
    }

    /// The phase's name.
    pub const fn name(self) -> &'static str {
        self.0
    }
}

/// How one phase runs.
#[derive(Clone, Debug)]
pub(super) struct Rules {
    pub phase: Phase,
    pub in_order: bool,
    pub timeout: Option<Duration>,
    /// As the user set it.
    pub reserve: Option<Duration>,
    /// What it keeps if nothing is set or declared.
    pub usual_reserve: Duration,
}

/// A runner's phases, first to last.
#[derive(Clone, Debug)]
pub(super) struct Phases(pub Vec<Rules>);

impl Default for Phases {
    fn default() -> Self {
        let phases =
            [Phase::READINESS, Phase::TRAFFIC, Phase::WORKERS, Phase::RESOURCES, Phase::TELEMETRY, Phase::TRACES];
        Self(phases.map(Rules::new).into())
    }
}

impl Rules {
    fn new(phase: Phase) -> Self {
        Self { phase, in_order: false, timeout: None, reserve: None, usual_reserve: Duration::ZERO }
    }
}

impl Phases {
    pub fn position(&self, phase: Phase) -> Result<usize, Error> {
        self.0.iter().position(|rules| rules.phase == phase).ok_or(Error::UnknownPhase(phase.name()))
    }

    pub fn insert(&mut self, position: usize, phase: Phase) -> Result<(), Error> {
        if self.position(phase).is_ok() {
            return Err(Error::DuplicatePhase(phase.name()));
        }
        self.0.insert(position, Rules::new(phase));
        Ok(())
    }

    /// Gives each phase a part of the time that is not reserved, so that none can be starved outright.
    pub fn share(&mut self, deadline: Duration) -> Result<(), Error> {
        let reserved = self.0.iter().filter_map(|rules| rules.reserve).sum();
        if reserved >= deadline && !Duration::is_zero(&reserved) {
            return Err(Error::Overbooked { reserved, deadline });
        }
        let other_parts = 4 * (self.0.len() as u32 - 1);
        for rules in &mut self.0 {
            let parts = if rules.phase == Phase::RESOURCES { 5 } else { other_parts };
            rules.usual_reserve = (deadline - reserved) / parts;
        }
        Ok(())
    }
}
