//! Recognises a Go binary, and reads what its runtime prints when it dies.

use std::fs::File;
use std::path::PathBuf;

use elf::ElfStream;
use elf::endian::AnyEndian;
use nix::sys::signal::Signal;

use super::{RUNTIME, traceback};
use crate::journal::{Crash, Thread};
use crate::runtimes::Runtime;
use crate::runtimes::tooling::{Program, Tooling};

pub struct GoTooling;

impl Tooling for GoTooling {
    fn runtime(&self) -> &'static Runtime {
        &RUNTIME
    }

    /// The linker's section survives stripping.
    fn recognises(&self, program: &Program) -> bool {
        // A process's file may have been replaced by the next release.
        let path = program.pid.map_or(program.executable.clone(), |pid| PathBuf::from(format!("/proc/{pid}/exe")));
        if !path.is_file() {
            return false;
        }
        let binary = File::open(path).ok().and_then(|file| ElfStream::<AnyEndian, _>::open_stream(file).ok());
        binary.is_some_and(|mut binary| matches!(binary.section_header_by_name(".go.buildinfo"), Ok(Some(_))))
    }

    fn outside_view(&self) -> Option<&'static str> {
        Some("a dump at the deadline")
    }

    fn dump_signal(&self) -> Option<Signal> {
        Some(Signal::SIGQUIT)
    }

    fn read_dump(&self, text: &str) -> Vec<Thread> {
        super::stuck::telling_goroutines(text)
    }

    fn read_crash(&self, stderr: &str) -> Option<Crash> {
        traceback::crash(stderr)
    }
}
