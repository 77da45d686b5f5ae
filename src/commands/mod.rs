//! The command line: its arguments, and one module for each command.

#[cfg(target_os = "linux")]
mod app_arguments;
mod arguments;
#[cfg(target_os = "linux")]
mod check;
mod completions;
#[cfg(target_os = "linux")]
mod demo;
mod install;
mod output;
mod probe;
#[cfg(all(test, target_os = "linux"))]
mod reference;
mod report;
#[cfg(target_os = "linux")]
mod run;
mod serve;
mod values;
mod variables;

use std::process::ExitCode;

use arguments::Command;

use crate::console::say;

/// The status when the job could not be done.
const UNABLE: u8 = 2;

/// Runs the `lastgasp` command. Call it before any thread starts.
pub fn main() -> ExitCode {
    #[cfg(all(target_env = "gnu", target_os = "linux", target_feature = "crt-static"))]
    use_built_in_name_services();
    ExitCode::from(execute().unwrap_or_else(|error| {
        say(format_args!("{error:#}"));
        UNABLE
    }))
}

fn execute() -> anyhow::Result<u8> {
    match variables::parse()? {
        #[cfg(target_os = "linux")]
        Command::Demo(arguments) => arguments.execute(),
        #[cfg(target_os = "linux")]
        Command::DemoService(arguments) => arguments.execute(),
        #[cfg(target_os = "linux")]
        Command::Run(arguments) => Ok(arguments.execute()),
        #[cfg(target_os = "linux")]
        Command::Check(arguments) => arguments.execute(),
        Command::Serve(arguments) => arguments.execute(),
        Command::Report(arguments) => arguments.execute(),
        Command::Probe(arguments) => arguments.execute(),
        Command::Install(arguments) => arguments.execute(),
        Command::Completions(arguments) => arguments.execute(),
    }
}

/// A static glibc still loads the modules that /etc/nsswitch.conf names, and crashes on those of another glibc.
#[cfg(all(target_env = "gnu", target_os = "linux", target_feature = "crt-static"))]
fn use_built_in_name_services() {
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const libc::c_char, services: *const libc::c_char) -> libc::c_int;
    }
    for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: both are C strings, and no other thread exists yet.
        unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
    }
}
