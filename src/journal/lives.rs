//! The one place that decides where a life of a service starts, and what begins and closes its shutdown.
//!
//! A file that is appended to across restarts holds several lives.

use super::{Entry, Event};

/// A `begin` that follows this many seconds of silence in a shutdown comes from another process than the first.
const RESTART_SILENCE: f64 = 30.0;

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

/// Follows one life, entry by entry.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    pub stage: Stage,
    /// A supervisor will write the last word. The app's own `exit` comes before it is really gone.
    pub supervised: bool,
    launched: bool,
    /// The time of the latest entry. None before the first.
    last_time: Option<f64>,
}

impl Progress {
    /// Goes on with a life that had come this far.
    pub fn resume(stage: Stage, supervised: bool) -> Self {
        Self { stage, supervised, launched: true, last_time: Some(0.0) }
    }

    /// Whether `entry` is the first of another life.
    pub fn is_next_life(&self, entry: &Entry) -> bool {
        let Some(last_time) = self.last_time else { return false };
        match (&entry.event, self.stage) {
            (Event::Launch(_), _) => !self.is_nested_launch(entry),
            (Event::Begin(_), Stage::Stopped) => !self.supervised,
            // A writer that never says `launch` shows its restart only by what it writes next.
            (Event::Begin(_), Stage::Stopping) => !self.launched && entry.t - last_time > RESTART_SILENCE,
            (Event::Start(_) | Event::Settings(_) | Event::Listener(_), Stage::Stopped) => !self.launched,
            _ => false,
        }
    }

    /// Whether `entry` is the `launch` of an app that does not know of its supervisor. It means nothing.
    pub fn is_nested_launch(&self, entry: &Entry) -> bool {
        let is_unsupervised = matches!(&entry.event, Event::Launch(launch) if launch.supervisor.is_none());
        is_unsupervised && self.supervised && matches!(self.stage, Stage::Running | Stage::Stopping)
    }

    /// Takes in the next entry.
    pub fn observe(&mut self, entry: &Entry) {
        let ends = match &entry.event {
            Event::Launch(launch) if !self.is_nested_launch(entry) => {
                *self = Self { supervised: launch.supervisor.is_some(), launched: true, ..Self::default() };
                false
            }
            Event::Exit(exit) => exit.supervisor || !self.supervised,
            other => matches!(other, Event::Lost(_)),
        };
        self.stage = match self.stage {
            Stage::Running | Stage::Exited if matches!(entry.event, Event::Begin(_)) => Stage::Stopping,
            Stage::Running if ends => Stage::Exited,
            Stage::Stopping if ends => Stage::Stopped,
            unchanged => unchanged,
        };
        self.last_time = Some(entry.t);
    }

    /// The Unix time of the latest entry, on its writer's clock.
    pub fn last_time(&self) -> f64 {
        self.last_time.unwrap_or_default()
    }
}

/// Each life in `entries`, oldest first.
pub fn lives(mut entries: &[Entry]) -> impl Iterator<Item = &[Entry]> {
    std::iter::from_fn(move || {
        let mut progress = Progress::default();
        let mut length = 0;
        while length < entries.len() && !progress.is_next_life(&entries[length]) {
            progress.observe(&entries[length]);
            length += 1;
        }
        entries.split_off(..length).filter(|life| !life.is_empty())
    })
}

/// The last life that says `launch` or `begin`. What follows it is too little to tell anything from.
pub fn last_life(entries: &[Entry]) -> &[Entry] {
    let is_framed = |entry: &Entry| matches!(entry.event, Event::Launch(_) | Event::Begin(_));
    lives(entries).filter(|life| life.iter().any(is_framed)).last().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journal::testing::journal;

    fn lengths(lines: &[&str]) -> Vec<usize> {
        lives(&journal(lines).entries).map(<[Entry]>::len).collect()
    }

    #[test]
    fn a_launch_starts_a_life_unless_a_supervisor_has_the_journal() {
        let run = r#"0 launch "supervisor":"run""#;
        assert_eq!(lengths(&["0 launch", "1 begin", "2 launch", "3 begin"]), [2, 2]);
        assert_eq!(lengths(&[run, "0 launch", "1 begin", "1 launch", "2 exit"]), [5]);
        assert_eq!(lengths(&[run, "1 begin", run]), [2, 1]);
        assert_eq!(lengths(&[run, "1 begin", r#"2 exit "supervisor":true"#, "3 launch"]), [3, 1]);
    }

    #[test]
    fn without_a_launch_a_begin_starts_one_after_an_exit_or_a_long_silence() {
        assert_eq!(lengths(&["0 begin", "1 exit", "2 begin"]), [2, 1]);
        assert_eq!(lengths(&["0 begin", "31 begin"]), [1, 1]);
        assert_eq!(lengths(&["0 begin", "29 begin"]), [2]);
        assert_eq!(lengths(&["0 launch", "0 begin", "31 begin"]), [3]);
    }
}
