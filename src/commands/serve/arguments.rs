//! The flags of `lastgasp serve`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::Args;

use super::{Options, StateLocation, serve};
use crate::commands::values::{duration, positive_duration};
use crate::delivery::Push;
use crate::hub::{bind, log};

pub const DEFAULT_ADDRESS: &str = "127.0.0.1:9477";

const HELP: &str = "\
LASTGASP_TOKEN is the secret that a hub and its senders share. The standard OTEL_* variables
configure the export of traces, metrics and logs.

Example:
  LASTGASP_TOKEN=\"$(cat token)\" lastgasp serve --listen 0.0.0.0:9477";

#[derive(Args)]
#[command(after_help = HELP)]
pub struct ServeArguments {
    /// The address to serve on. On any address but loopback, a hub needs LASTGASP_TOKEN
    #[arg(long, env = "LASTGASP_LISTEN", value_name = "ADDR", default_value = DEFAULT_ADDRESS)]
    listen: String,
    /// Where the store is kept [default: ~/.local/state/lastgasp, or .lastgasp in the watched directory]
    #[arg(long, env = "LASTGASP_STATE_DIR", value_name = "DIR")]
    state_dir: Option<PathBuf>,
    /// Follow the *.jsonl journals in this directory
    #[arg(long, env = "LASTGASP_WATCH", value_name = "DIR")]
    watch: Option<PathBuf>,
    /// Send the watched journals to this hub, which then counts them
    #[arg(long, env = "LASTGASP_PUSH", value_name = "URL", requires = "watch")]
    push: Option<String>,
    /// After SIGTERM, wait up to this much longer for open shutdowns to end, and then for a scrape
    #[arg(long, env = "LASTGASP_LINGER", value_name = "D", value_parser = duration)]
    linger: Option<Duration>,
    /// Close a shutdown as lost after this much silence
    #[arg(long, env = "LASTGASP_LOST_AFTER", value_name = "D", value_parser = positive_duration, default_value = "30s")]
    lost_after: Duration,
}

impl ServeArguments {
    pub fn execute(self) -> anyhow::Result<u8> {
        log::start();
        let Self { listen, state_dir, watch, push, linger, lost_after } = self;
        let push = push.as_deref().map(Push::new).transpose().context("--push")?;
        let listener = bind(&listen)?;
        let doing = match (&watch, &push) {
            (None, _) => "hub".to_owned(),
            (Some(directory), None) => format!("watching {},", directory.display()),
            (Some(directory), Some(push)) => format!("sending {} to {},", directory.display(), push.url()),
        };
        let ready = format!("{doing} listening on http://{}", listener.1);
        let state = state_dir.map_or(StateLocation::Default, StateLocation::In);
        let options = Options { state, watch, push, linger: linger.unwrap_or_default(), lost_after };
        serve(listener, options, |_| log::info(ready))?;
        Ok(0)
    }
}
