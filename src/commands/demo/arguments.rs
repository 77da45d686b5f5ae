//! The flags of `lastgasp demo`, and of the service that it starts.

use anyhow::{Context, Error};
use clap::Args;

use super::{Scenario, serve_until_stopped, show_and_push, show_and_serve};
use crate::commands::serve::DEFAULT_ADDRESS;
use crate::delivery::Push;
use crate::hub::bind;

const HELP: &str = "\
The shutdowns are: clean, slow, timed out, and with a hook run twice. It then serves them until
Ctrl-C. With --push it ends once the hub has them.

Example:
  lastgasp demo --push http://127.0.0.1:9477";

#[derive(Args)]
#[command(after_help = HELP)]
pub struct DemoArguments {
    /// The address to serve on [default: 127.0.0.1:9477, or any port if that is taken]
    #[arg(long, env = "LASTGASP_LISTEN", value_name = "ADDR")]
    listen: Option<String>,
    /// Send the shutdowns to your own hub, to test its alerts
    #[arg(long, env = "LASTGASP_PUSH", value_name = "URL")]
    push: Option<String>,
}

#[derive(Args)]
pub struct DemoServiceArguments {
    scenario: Scenario,
}

impl DemoArguments {
    pub fn execute(self) -> anyhow::Result<u8> {
        match (self.push, self.listen) {
            (Some(url), _) => show_and_push(&Push::new(&url).context("--push")?)?,
            (None, Some(address)) => show_and_serve(bind(&address)?)?,
            (None, None) => show_and_serve(bind(DEFAULT_ADDRESS).or_else(|_| bind("127.0.0.1:0"))?)?,
        }
        Ok(0)
    }
}

impl DemoServiceArguments {
    pub fn execute(self) -> anyhow::Result<u8> {
        serve_until_stopped(self.scenario).map_err(|error| Error::msg(error.to_string()))?;
        Ok(0)
    }
}
