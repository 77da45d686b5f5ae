//! Connects a runner to what lies outside it.

use std::panic::Location;

use crate::journal::Writer;
use crate::runner::{Builder, Error, Output, Runner, say};

impl Runner {
    /// Starts a runner with the default settings. See [`Builder::start`].
    ///
    /// # Errors
    /// When the system refuses a thread or a signal handler.
    #[track_caller]
    pub fn start() -> Result<Self, Error> {
        Self::builder().start()
    }
}

impl Builder {
    /// Starts the runner, which takes SIGTERM and SIGINT from now on. It needs no runtime yet.
    ///
    /// A process has one shutdown. A second runner that claims the signals becomes a handle on the first, whose
    /// settings stay in force, and the report names both places as `multiple-owners`.
    ///
    /// A journal that cannot be written is mentioned on stderr, and the runner works without it.
    ///
    /// # Errors
    /// When the settings contradict each other, or the system refuses a thread or a signal handler.
    #[track_caller]
    pub fn start(self) -> Result<Runner, Error> {
        self.start_with(Location::caller(), open)
    }
}

fn open(builder: &Builder) -> Option<Output> {
    let path = builder.journal_path()?;
    let opened = Writer::open(&path).inspect_err(|error| say(&format!("cannot write {}: {error}", path.display())));
    Some(Output { writer: opened.ok()?, courier: None })
}
