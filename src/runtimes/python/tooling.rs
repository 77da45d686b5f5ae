//! Recognises Python, names its service after the app, and has it load the probe.

use std::ffi::OsString;
use std::path::Path;

use anyhow::ensure;

use super::command::{Options, is_interpreter, service};
use super::{RUNTIME, dump, files};
use crate::journal::Thread;
use crate::runtimes::Runtime;
use crate::runtimes::program::has_default_for;
use crate::runtimes::tooling::{Identity, Invocation, ProbeFile, Program, Tooling};

pub struct PythonTooling;

impl Tooling for PythonTooling {
    fn runtime(&self) -> &'static Runtime {
        &RUNTIME
    }

    fn recognises(&self, program: &Program) -> bool {
        is_interpreter(program.name()) || is_interpreter(program.executable_name())
    }

    fn identify(&self, program: &Program) -> Option<Identity> {
        Some(Identity { name: service(&words(program))?, version: None })
    }

    fn probe_files(&self) -> Vec<ProbeFile> {
        files::all()
    }

    fn load_probe(&self, directory: &Path, invocation: &mut Invocation) -> anyhow::Result<()> {
        let program = invocation.program();
        if self.recognises(&program) {
            let flags = Options::read(words(&program).get(1..).unwrap_or_default()).flags;
            ensure!(
                !flags.contains(['I', 'E', 'S']),
                "Python loads no sitecustomize from PYTHONPATH under -I, -E or -S"
            );
        }
        ensure!(
            !directory.to_string_lossy().contains(':'),
            "PYTHONPATH cannot hold a directory with a colon in its name"
        );

        let existing = invocation.variable("PYTHONPATH");
        let mut path = OsString::from(directory);
        if existing.is_empty() {
            let has_default = program.shell_text().is_some_and(|script| has_default_for("PYTHONPATH", &script));
            ensure!(!has_default, "setting PYTHONPATH would displace the start script's default for it");
        } else {
            path.extend([":".into(), existing]);
        }
        invocation.set_variable("PYTHONPATH", path);
        Ok(())
    }

    fn take_stacks(&self, program: &Program) -> anyhow::Result<Vec<Thread>> {
        Ok(program.pid.map(dump::of_process).unwrap_or_default())
    }
}

fn words(program: &Program) -> Vec<&str> {
    program.arguments.iter().map(|argument| argument.to_str().unwrap_or_default()).collect()
}
