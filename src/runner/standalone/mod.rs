//! Does for a runner what `lastgasp run` would: opens its journal, ships it to a hub and shows its metrics.

mod metrics;
mod spool;

use std::io;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

use self::metrics::Metrics;
use self::spool::Spool;
use crate::delivery::{Push, Shipper};
use crate::runner::{Builder, Courier, Error, Output, Runner, say};

const PUSH_VARIABLE: &str = "LASTGASP_PUSH";

impl Runner {
    /// Starts a runner with the default settings. See [`Builder::start`].
    ///
    /// # Errors
    /// When the process has shut down, or the system refuses a thread or a signal handler.
    #[track_caller]
    pub fn start() -> Result<Self, Error> {
        Self::builder().start()
    }
}

impl Builder {
    /// Adds the `lastgasp_*` metrics of this process to the app's registry.
    ///
    /// Starts and signal owners are there from the start, each dispose once it has ended, and the shutdown once
    /// [`Runner::wait`] returns. A scrape rarely comes that late, so push the registry then, or use `LASTGASP_PUSH`.
    pub fn metrics(mut self, registry: &prometheus::Registry) -> Self {
        self.registry = Some(registry.clone());
        self
    }

    /// Starts the runner, which takes SIGTERM and SIGINT from now on. It needs no runtime yet.
    ///
    /// A process has one shutdown. A second runner that claims the signals becomes a handle on the first, whose
    /// settings stay in force, and the report names both places as `multiple-owners`.
    ///
    /// A journal that cannot be opened, or a bad `LASTGASP_PUSH`, is mentioned on stderr. The runner works without them.
    ///
    /// # Errors
    /// When the settings contradict each other, the registry has a runner already, the process has shut down, or the
    /// system refuses a thread or a signal handler.
    #[track_caller]
    pub fn start(self) -> Result<Runner, Error> {
        self.start_with(Location::caller(), open)
    }
}

fn open(builder: &Builder) -> Result<Option<Output>, Error> {
    let push = builder.variable(PUSH_VARIABLE).filter(|_| !builder.is_supervised()).and_then(|url| {
        Push::new(&url.to_string_lossy()).inspect_err(|error| say(&format!("{PUSH_VARIABLE} is ignored: {error}"))).ok()
    });
    let named =
        builder.journal_path().and_then(|path| or_say(Spool::named(&path), &format!("write {}", path.display())));
    let is_read = push.is_some() || builder.registry.is_some();
    let private = || is_read.then(|| or_say(Spool::private(), "make a temporary journal"))?;
    let Some((writer, spool)) = named.or_else(private) else { return Ok(None) };

    let (spool, steps_ended) = (Arc::new(spool), Arc::default());
    if let Some(registry) = &builder.registry {
        // A supervisor's `launch` comes before our part of the file.
        let start = if builder.is_supervised() { 0 } else { spool.start };
        registry.register(Box::new(Metrics::new(spool.clone(), start, Arc::clone(&steps_ended))?))?;
    }
    let shipper = push.and_then(|push| or_say(Shipper::start(&spool.path, spool.start, push), "ship the journal"));
    Ok(Some(Output { writer, courier: Some(Arc::new(Shipping { shipper, spool })), steps_ended }))
}

fn or_say<T>(result: io::Result<T>, attempt: &str) -> Option<T> {
    result.inspect_err(|error| say(&format!("cannot {attempt}: {error}"))).ok()
}

struct Shipping {
    shipper: Option<Shipper>,
    spool: Arc<Spool>,
}

impl Courier for Shipping {
    fn nudge(&self) {
        self.shipper.as_ref().inspect(|shipper| shipper.nudge());
    }

    fn finish(&self, patience: Duration) {
        if self.shipper.as_ref().is_some_and(|shipper| !shipper.finish(patience)) {
            say(&format!("the hub at {PUSH_VARIABLE} did not take the whole journal; check its URL and token"));
        }
        self.spool.discard();
    }
}
