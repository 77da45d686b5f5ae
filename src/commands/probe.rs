//! `lastgasp probe`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use clap::Args;
use clap::builder::PossibleValuesParser;

use crate::console::print_plain;
use crate::runtimes::tooling::{self, ProbeFile};

const HELP: &str = "\
Example:
  lastgasp probe > probe.cjs
  LASTGASP_JOURNAL=shutdown.jsonl node --require ./probe.cjs app.js

  lastgasp probe python --out probe
  LASTGASP_JOURNAL=shutdown.jsonl PYTHONPATH=probe python app.py";

#[derive(Args)]
#[command(after_help = HELP)]
pub(super) struct ProbeArguments {
    /// The runtime that the probe is for
    #[arg(default_value = "node", value_parser = PossibleValuesParser::new(runtimes_with_a_probe()))]
    runtime: String,
    /// Write it to this file or into this directory. A probe of several files needs a directory
    #[arg(long, env = "LASTGASP_OUT", value_name = "PATH")]
    out: Option<PathBuf>,
}

fn runtimes_with_a_probe() -> Vec<&'static str> {
    tooling::ALL
        .iter()
        .filter(|tooling| !tooling.probe_files().is_empty())
        .map(|tooling| tooling.runtime().id)
        .collect()
}

impl ProbeArguments {
    pub(super) fn execute(self) -> anyhow::Result<u8> {
        let chosen = tooling::ALL.iter().filter(|tooling| tooling.runtime().id == self.runtime);
        let files: Vec<_> = chosen.flat_map(|tooling| tooling.probe_files()).collect();
        match (self.out, files.as_slice()) {
            (None, [file]) => print_plain(&file.content)?,
            (None, _) => bail!("the {} probe has several files: pass --out DIRECTORY", self.runtime),
            (Some(path), [file]) if !path.is_dir() => write(&path, file)?,
            (Some(directory), _) => {
                for file in &files {
                    let path = directory.join(file.name);
                    let folder = path.parent().unwrap_or(&directory);
                    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
                    write(&path, file)?;
                }
            }
        }
        Ok(0)
    }
}

fn write(path: &Path, file: &ProbeFile) -> anyhow::Result<()> {
    fs::write(path, &file.content).with_context(|| format!("cannot write {}", path.display()))
}
