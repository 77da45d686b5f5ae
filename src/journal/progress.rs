//! Where in its life a journal is: the one place that decides what begins and what closes a shutdown.

use super::Event;

/// How far a service has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// No shutdown has begun.
    #[default]
    Running,
    /// The shutdown has begun and is still open.
    Stopping,
    /// The shutdown is closed.
    Stopped,
    /// The process ended without a shutdown.
    Exited,
}

/// Follows a journal's framing events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// How far the service has come.
    pub stage: Stage,
    /// A supervisor will write the last word. The app's own `exit` comes before it is really gone.
    pub supervised: bool,
}

impl Progress {
    /// Takes in the journal's next event.
    pub fn observe(&mut self, event: &Event) {
        let ends = match event {
            Event::Launch(launch) => {
                *self = Self { stage: Stage::Running, supervised: launch.supervisor.is_some() };
                false
            }
            Event::Exit(exit) => exit.supervisor || !self.supervised,
            other => matches!(other, Event::Lost),
        };
        self.stage = match self.stage {
            Stage::Running | Stage::Exited if matches!(event, Event::Begin(_)) => Stage::Stopping,
            Stage::Running if ends => Stage::Exited,
            Stage::Stopping if ends => Stage::Stopped,
            unchanged => unchanged,
        };
    }

    /// Whether the process is known to be gone.
    pub fn has_ended(self) -> bool {
        matches!(self.stage, Stage::Stopped | Stage::Exited)
    }
}
