//! The probe's files.

use crate::journal::masking::rule_table;
use crate::runtimes::tooling::ProbeFile;

macro_rules! sources {
    ($($name:literal,)*) => {
        &[$(($name, include_str!(concat!("probe/", $name))),)*]
    };
}

const SOURCES: &[(&str, &str)] = sources![
    "_lastgasp/__init__.py",
    "_lastgasp/chain_watch.py",
    "_lastgasp/chains.py",
    "_lastgasp/children.py",
    "_lastgasp/cleanups.py",
    "_lastgasp/command.py",
    "_lastgasp/declared.py",
    "_lastgasp/exits.py",
    "_lastgasp/handlers.py",
    "_lastgasp/hooks.py",
    "_lastgasp/journal.py",
    "_lastgasp/leaving.py",
    "_lastgasp/levels.py",
    "_lastgasp/libraries/__init__.py",
    "_lastgasp/libraries/aiohttp.py",
    "_lastgasp/libraries/celery.py",
    "_lastgasp/libraries/grpc.py",
    "_lastgasp/libraries/gunicorn.py",
    "_lastgasp/libraries/http_server.py",
    "_lastgasp/libraries/uvicorn.py",
    "_lastgasp/lifespans.py",
    "_lastgasp/lookout.py",
    "_lastgasp/masking.py",
    "_lastgasp/offspring.py",
    "_lastgasp/owners.py",
    "_lastgasp/patch.py",
    "_lastgasp/places.py",
    "_lastgasp/role.py",
    "_lastgasp/shutdown.py",
    "_lastgasp/signals.py",
    "_lastgasp/skipped.py",
    "_lastgasp/snapshots.py",
    "_lastgasp/source.py",
    "_lastgasp/stacks.py",
    "_lastgasp/standalone.py",
    "_lastgasp/startup.py",
    "_lastgasp/starving.py",
    "_lastgasp/steps.py",
    "_lastgasp/tracks.py",
    "_lastgasp/waits.py",
    "_lastgasp/work.py",
    "sitecustomize.py",
];

pub(super) fn all() -> Vec<ProbeFile> {
    let files = SOURCES.iter().copied().chain([("_lastgasp/masking.txt", rule_table())]);
    files.map(|(name, text)| ProbeFile { name, content: text.as_bytes().into() }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_module_is_shipped() {
        for folder in ["", "_lastgasp/", "_lastgasp/libraries/"] {
            let directory = format!("{}/src/runtimes/python/probe/{folder}", env!("CARGO_MANIFEST_DIR"));
            for file in std::fs::read_dir(directory).unwrap() {
                let path = format!("{folder}{}", file.unwrap().file_name().display());
                assert!(!path.ends_with(".py") || SOURCES.iter().any(|(name, _)| *name == path), "{path} is missing");
            }
        }
    }
}
