//! `lastgasp completions`.

use clap::{Args, CommandFactory};

use super::arguments::Cli;
use crate::console::print_plain;

const HELP: &str = "\
Example:
  source <(lastgasp completions bash)";

#[derive(Args)]
#[command(after_help = HELP)]
pub(super) struct CompletionsArguments {
    /// The shell
    shell: clap_complete::Shell,
}

impl CompletionsArguments {
    pub(super) fn execute(self) -> anyhow::Result<u8> {
        // The generator would offer hidden commands too.
        let cli = Cli::command();
        let offered = cli.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
        let mut command = clap::Command::new("lastgasp").version(env!("CARGO_PKG_VERSION")).subcommands(offered);
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "lastgasp", &mut script);
        print_plain(&script)?;
        Ok(0)
    }
}
