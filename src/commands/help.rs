//! What `--help` says below each command's flags.

use clap::Command;

pub(super) const MAIN: &str = "\
Start with `lastgasp demo`, then try your own app with `lastgasp check -- node app.js`.

Each flag is also a variable: --lost-after is LASTGASP_LOST_AFTER.
Durations read 500ms, 10s or '1m 30s'.";

#[cfg(target_os = "linux")]
pub(super) const DEMO: &str = "\
Runs until Ctrl-C. The shutdowns are: clean, slow, timed out, and with a hook run twice.

Example:
  lastgasp demo --push http://127.0.0.1:9477";

#[cfg(target_os = "linux")]
pub(super) const RUN: &str = "\
Exits with the app's status. LASTGASP_TOKEN is the hub's secret, and LASTGASP_JOURNAL a file or
directory to keep the journal in.

Example:
  lastgasp run --push http://lastgasp:9477 -- node app.js";

#[cfg(target_os = "linux")]
pub(super) const CHECK: &str = "\
Exits 0, 1 on a finding, or 2 when the app never became ready or ended before the signal.

Example:
  lastgasp check --request 'GET http://127.0.0.1:3000/slow' -- node app.js";

pub(super) const SERVE: &str = "\
LASTGASP_TOKEN is the secret that a hub and its senders share. The standard OTEL_* variables
configure traces.

Example:
  LASTGASP_TOKEN=\"$(cat token)\" lastgasp serve --listen 0.0.0.0:9477";

pub(super) const REPORT: &str = "\
Exits 0, 1 on a finding, or 2 when the file holds no shutdown.

Example:
  lastgasp report --format html shutdown.jsonl > shutdown.html";

pub(super) const PROBE: &str = "\
Example:
  lastgasp probe > probe.cjs
  LASTGASP_JOURNAL=shutdown.jsonl node --require ./probe.cjs app.js";

pub(super) const COMPLETIONS: &str = "\
Example:
  source <(lastgasp completions bash)";

/// Help names each flag's variable but not its value, which may be a URL with a password.
pub(super) fn without_values(command: Command) -> Command {
    command.mut_args(|flag| flag.hide_env_values(true))
}
