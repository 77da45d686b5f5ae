//! Recognises a JVM, has it load the agent, and takes its thread dumps.

use std::ffi::OsString;
use std::path::Path;

use anyhow::ensure;

use super::{RUNTIME, command_line, dump, hazards, roles};
use crate::journal::{Thread, masking};
use crate::runtimes::Runtime;
use crate::runtimes::tooling::{self, Identity, Invocation, ProbeFile, Program, Tooling};

const AGENT: &str = "lastgasp-agent.jar";

pub struct JvmTooling;

impl Tooling for JvmTooling {
    fn runtime(&self) -> &'static Runtime {
        &RUNTIME
    }

    fn recognises(&self, program: &Program) -> bool {
        program.executable_name() == "java" || program.executable.as_os_str().is_empty() && program.name() == "java"
    }

    fn identify(&self, program: &Program) -> Option<Identity> {
        if program.name() != "java" && !self.recognises(program) {
            return None;
        }
        command_line::identity(&program.arguments)
    }

    fn probe_files(&self) -> Vec<ProbeFile> {
        vec![ProbeFile { name: AGENT, content: agent().into() }]
    }

    fn load_probe(&self, directory: &Path, invocation: &mut Invocation) -> anyhow::Result<()> {
        let program = invocation.program();
        let is_direct = self.recognises(&program) && program.arguments.len() == invocation.arguments.len();
        // Only a variable reaches a JVM behind a script, and the JVM then prints a line about it.
        let may_start_jvm = self.recognises(&program) || tooling::of(&program).is_none();
        if !(is_direct || invocation.rehearsal && may_start_jvm) {
            return Ok(());
        }
        let jar = directory.join(AGENT);
        let option = format!("-javaagent:{}", jar.display());
        // The JVM reads the path in its locale, and an equals sign ends it.
        ensure!(option.is_ascii() && !option.contains(['=', '"']), "the JVM cannot load an agent from {directory:?}");
        ensure!(jar.is_file(), "{jar:?} is missing");

        if is_direct {
            hazards::check_command(&program, invocation)?;
            invocation.arguments.insert(1, option.into());
        } else {
            hazards::check_launcher(&program, invocation)?;
            let mut options = OsString::from(format!("\"{option}\" "));
            options.push(invocation.variable("JAVA_TOOL_OPTIONS"));
            invocation.set_variable("JAVA_TOOL_OPTIONS", options);
        }
        Ok(())
    }

    fn outside_view(&self) -> Option<&'static str> {
        Some("thread dumps")
    }

    #[cfg(target_os = "linux")]
    fn take_stacks(&self, program: &Program) -> anyhow::Result<Vec<Thread>> {
        let Some(pid) = program.pid else { return Ok(Vec::new()) };
        let text = super::attach::thread_dump(pid)?.unwrap_or_default();
        Ok(roles::telling_threads(&dump::parse(&text)))
    }
}

/// The jar, with the masking rules as its comment. A zip file ends with its comment's length and text.
fn agent() -> Vec<u8> {
    let jar = include_bytes!("agent.jar");
    let rules = masking::rule_table();
    let length = u16::try_from(rules.len()).expect("the rules fit in a comment");
    [&jar[..jar.len() - 2], &length.to_le_bytes(), rules.as_bytes()].concat()
}
