//! `lastgasp probe`.

use std::path::PathBuf;

use anyhow::Context;
use clap::Args;

use crate::console::print_plain;
use crate::runtimes::node;

const HELP: &str = "\
Example:
  lastgasp probe > probe.cjs
  LASTGASP_JOURNAL=shutdown.jsonl node --require ./probe.cjs app.js";

#[derive(Args)]
#[command(after_help = HELP)]
pub(super) struct ProbeArguments {
    /// Write it to this file, for an image that has no shell
    #[arg(long, env = "LASTGASP_OUT", value_name = "FILE")]
    out: Option<PathBuf>,
}

impl ProbeArguments {
    pub(super) fn execute(self) -> anyhow::Result<u8> {
        match self.out {
            None => print_plain(node::source().as_bytes())?,
            Some(path) => {
                std::fs::write(&path, node::source()).with_context(|| format!("cannot write {}", path.display()))?;
            }
        }
        Ok(0)
    }
}
