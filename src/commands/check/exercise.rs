//! `--exercise`: a shell command of the user's, as work in flight.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use tokio::time::sleep;

use super::ready;
use crate::journal::{self, Entry, Event};
use crate::supervisor::{AppJournal, Bystander, Signals};

const POLL: Duration = Duration::from_millis(5);

/// Dropping it kills what the command has left running.
pub(super) struct Exercise {
    command: Bystander,
    fact: journal::Exercise,
    journal: Arc<AppJournal>,
}

impl Exercise {
    /// Starts the command, and waits until it has ended or is waiting for the app.
    pub async fn start(id: u32, line: &str, signals: Signals, journal: &Arc<AppJournal>) -> anyhow::Result<Self> {
        let command = Bystander::start(line, signals).context("cannot start --exercise")?;
        let fact = journal::Exercise { id, program: program(line).to_owned(), code: None };
        let mut exercise = Self { command, fact, journal: Arc::clone(journal) };
        exercise.record();
        // A client that is still loading at the signal would fail through no fault of the app's.
        ready::until_quiet(|| exercise.command.is_busy()).await;
        exercise.look();
        Ok(exercise)
    }

    /// Waits until the command has ended. What it has put in the background goes on, as it may be the work itself.
    pub async fn follow(mut self) -> Self {
        while self.fact.code.is_none() {
            sleep(POLL).await;
            self.look();
        }
        self
    }

    fn look(&mut self) {
        self.fact.code = self.command.take_status();
        if self.fact.code.is_some() {
            self.record();
        }
    }

    fn record(&self) {
        self.journal.record(Entry::now(Event::Exercise(self.fact.clone())));
    }
}

/// The name of the program that `line` starts. Its arguments and variables may be private.
fn program(line: &str) -> &str {
    let is_plain = |word: &&str| word.chars().all(|letter| letter.is_alphanumeric() || "_-./".contains(letter));
    let mut words = line.split_whitespace().skip_while(|word| word.contains('=') && !word.contains(['\'', '"', '\\']));
    words.next().filter(is_plain).and_then(|path| path.rsplit('/').next()).unwrap_or("sh")
}

#[cfg(test)]
mod tests {
    use super::program;

    #[test]
    fn a_command_is_named_by_its_program_alone() {
        assert_eq!(program("./bin/grpcurl -H 'token: x' api"), "grpcurl");
        assert_eq!(program("PGPASSWORD=x psql -c 'select 1'"), "psql");
        assert_eq!(program("PASSWORD='open sesame please' psql"), "sh");
    }
}
