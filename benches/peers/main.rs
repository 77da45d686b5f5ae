//! lastgasp beside its peers: `cargo bench [-- SECTION...]` prints one Markdown table of ratios.
//!
//! The peers come from crates.io and from the Debian packages that `scripts/setup/10-debian.sh` installs.

mod hub;
mod jvm;
mod load;
mod probe;
mod python;
mod reach;
mod reports;
mod requests;
mod runner;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../../tests/suite/support/mod.rs"]
mod support;
mod table;
mod wrapper;

const SECTIONS: &[(&str, fn())] = &[
    ("stop", runner::stop::times),
    ("memory", runner::stop::memory),
    ("sleep", runner::stop::critical_path),
    ("serve", runner::serve::processor_time),
    ("crates", runner::crates::added),
    ("deadline", runner::deadline::lateness),
    ("wrapper", wrapper::costs),
    ("probe", probe::costs),
    ("python", python::costs),
    ("jvm", jvm::costs),
    ("rate", hub::rate),
    ("burst", hub::burst),
    ("neighbour", hub::neighbour),
    ("age", hub::age),
    ("reports", reports::formats),
    ("errors", reports::errors),
    ("traces", reports::traces),
    ("reach", reach::share),
];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        ["sample", ref case @ ..] => return println!("{}", runner::stop::sample(case)),
        ["server", side] => return runner::serve::server(side),
        ["hang", side, runtime, fault] => return runner::deadline::hang(side, runtime, fault),
        _ => {}
    }
    let names: Vec<_> = SECTIONS.iter().map(|(name, _)| *name).collect();
    assert!(arguments.iter().all(|argument| names.contains(argument)), "the sections are {names:?}");
    table::header();
    SECTIONS.iter().filter(|(name, _)| arguments.is_empty() || arguments.contains(name)).for_each(|(_, run)| run());
}
