//! The flags of `lastgasp demo`, and of the service that it starts.

use anyhow::{Context, Error};
use clap::Args;

use super::{Scenario, demo, serve_until_stopped};
use crate::commands::serve::DEFAULT_ADDRESS;
use crate::delivery::Push;
use crate::hub::bind;

const HELP: &str = "\
Runs until Ctrl-C. The shutdowns are: clean, slow, timed out, and with a hook run twice.

Example:
  lastgasp demo --push http://127.0.0.1:9477";

#[derive(Args)]
#[command(after_help = HELP)]
pub struct DemoArguments {
    /// The address to serve on [default: 127.0.0.1:9477, or any port if that is taken]
    #[arg(long, env = "LASTGASP_LISTEN", value_name = "ADDR")]
    listen: Option<String>,
    /// Send the shutdowns to your own hub, to prove its alerts
    #[arg(long, env = "LASTGASP_PUSH", value_name = "URL")]
    push: Option<String>,
}

#[derive(Args)]
pub struct DemoServiceArguments {
    scenario: Scenario,
}

impl DemoArguments {
    pub fn execute(self) -> anyhow::Result<u8> {
        let push = self.push.as_deref().map(Push::new).transpose().map_err(Error::msg).context("--push")?;
        let listener = match self.listen {
            Some(address) => bind(&address),
            None => bind(DEFAULT_ADDRESS).or_else(|_| bind("127.0.0.1:0")),
        };
        demo(listener?, push).map_err(Error::msg)?;
        Ok(0)
    }
}

impl DemoServiceArguments {
    pub fn execute(self) -> anyhow::Result<u8> {
        serve_until_stopped(self.scenario).map_err(|error| Error::msg(error.to_string()))?;
        Ok(0)
    }
}
