//! Asks a HotSpot JVM for a thread dump through its attach socket.
//!
//! A JVM opens that socket when it gets SIGQUIT and finds a trigger file. If anything about that is amiss, the signal
//! prints a dump into the app's output or kills it. So in any doubt, none is sent.

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use nix::sys::signal::{Signal, kill};
use nix::sys::socket::{getsockopt, sockopt::PeerCredentials};
use nix::unistd::{Pid, getegid, geteuid};
use procfs::Current;
use procfs::process::Process;

use super::command_line;

const PATIENCE: Duration = Duration::from_secs(1);
const MAX_DUMP_BYTES: u64 = 16 << 20;
/// The protocol's version, the command and three empty arguments.
const REQUEST: &[u8] = b"1\0threaddump\0\0\0\0";
/// The name of a JVM's counter whose first character says whether it takes an attach.
const CAPABILITIES: &[u8] = b"sun.rt.jvmCapabilities\0";

struct Jvm {
    process: Process,
    /// Its id in its own namespace, which its files are named after.
    own_pid: i32,
    proc: PathBuf,
}

/// The dump's text. None if the JVM does not answer in time, or has gone.
pub fn thread_dump(pid: u32) -> anyhow::Result<Option<String>> {
    let Some(jvm) = Jvm::new(pid) else { return Ok(None) };
    match jvm.dump() {
        Err(_) if jvm.is_ending() => Ok(None),
        dumped => dumped,
    }
}

impl Jvm {
    fn new(pid: u32) -> Option<Self> {
        let process = Process::new(pid.try_into().ok()?).ok()?;
        let own_pid = process.status().ok()?.nspid.and_then(|ids| ids.last().copied()).unwrap_or(process.pid);
        Some(Self { process, own_pid, proc: format!("/proc/{pid}").into() })
    }

    fn is_ending(&self) -> bool {
        self.process.cmdline().unwrap_or_default().is_empty()
    }

    fn in_tmp(&self, prefix: &str) -> PathBuf {
        self.proc.join(format!("root/tmp/{prefix}{}", self.own_pid))
    }

    fn dump(&self) -> anyhow::Result<Option<String>> {
        let mut socket = self.connect();
        if socket.is_none() {
            socket = self.open_socket()?;
        }
        let Some(mut socket) = socket else { return Ok(None) };
        _ = fs::remove_file(self.in_tmp(".attach_pid"));

        socket.set_read_timeout(Some(PATIENCE))?;
        socket.write_all(REQUEST).context("the JVM refused the attach")?;
        let mut reply = Vec::new();
        match socket.take(MAX_DUMP_BYTES).read_to_end(&mut reply) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(None),
            read => read.context("the JVM refused the attach")?,
        };
        if reply.is_empty() {
            return Ok(None);
        }
        let dump = reply.strip_prefix(b"0\n").context("the JVM refused the attach")?;
        Ok(Some(String::from_utf8_lossy(dump).into_owned()))
    }

    /// The file may be left from a JVM that was killed, or belong to another container's.
    fn connect(&self) -> Option<UnixStream> {
        let address = socket2::SockAddr::unix(self.in_tmp(".java_pid")).ok()?;
        let socket = socket2::Socket::new(socket2::Domain::UNIX, socket2::Type::STREAM, None).ok()?;
        // This also bounds the wait for a JVM that accepts no more.
        socket.set_write_timeout(Some(PATIENCE)).ok()?;
        socket.connect(&address).ok()?;
        (getsockopt(&socket, PeerCredentials).ok()?.pid() == self.process.pid).then(|| socket.into())
    }

    fn open_socket(&self) -> anyhow::Result<Option<UnixStream>> {
        let trigger = self.in_tmp(".attach_pid");
        if self.is_left_from_earlier(&trigger) {
            _ = fs::remove_file(&trigger);
        }
        // A trigger that is there means that a signal is on its way, and a second one would print a dump.
        if !trigger.exists() {
            self.check_that_signal_is_safe()?;
            File::create_new(&trigger).context("the JVM's /tmp cannot be written to")?;
            kill(Pid::from_raw(self.process.pid), Signal::SIGQUIT)?;
        }
        let started = Instant::now();
        while started.elapsed() < PATIENCE {
            if let Some(socket) = self.connect() {
                return Ok(Some(socket));
            }
            if self.is_ending() {
                _ = fs::remove_file(&trigger);
                break;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        // The trigger stays, since the JVM may yet handle the signal.
        Ok(None)
    }

    fn is_left_from_earlier(&self, file: &Path) -> bool {
        let ages = || {
            let started = self.process.stat().ok()?.starttime as f64 / procfs::ticks_per_second() as f64;
            let file_age = file.metadata().ok()?.modified().ok()?.elapsed().ok()?;
            Some(file_age.as_secs_f64() > procfs::Uptime::current().ok()?.uptime - started)
        };
        ages().unwrap_or(false)
    }

    fn check_that_signal_is_safe(&self) -> anyhow::Result<()> {
        let status = self.process.status()?;
        ensure!(status.euid == geteuid().as_raw() && status.egid == getegid().as_raw(), "the JVM runs as another user");

        let maps = String::from_utf8_lossy(&fs::read(self.proc.join("maps"))?).into_owned();
        ensure!(maps.contains("/libjvm.so") && !maps.contains("/libj9"), "the JVM is not HotSpot");
        ensure!(status.sigcgt & (1 << (Signal::SIGQUIT as u64 - 1)) != 0, "the JVM does not handle SIGQUIT");
        ensure!(self.takes_attach(&maps)?, "the JVM has attach switched off");

        let sockets = fs::read(self.proc.join("net/unix"))?;
        let name = format!("/.java_pid{}.tmp\n", self.own_pid);
        ensure!(memchr::memmem::find(&sockets, name.as_bytes()).is_none(), "the JVM's attach socket was deleted");
        Ok(())
    }

    /// Its counters say so. Where they are switched off, its options do.
    fn takes_attach(&self, maps: &str) -> anyhow::Result<bool> {
        let mapped = maps.lines().filter_map(|line| line.split_once(" /")).map(|(_, path)| path);
        let own_counters = format!("/{}", self.own_pid);
        let mut files = mapped.filter(|path| path.contains("/hsperfdata_") && path.ends_with(&own_counters));
        let counters =
            files.next().and_then(|path| fs::read(self.proc.join("root").join(path)).ok()).unwrap_or_default();
        if let Some(name) = memchr::memmem::find(&counters, CAPABILITIES) {
            return Ok(counters.get(name + CAPABILITIES.len()) == Some(&b'1'));
        }

        // Another launcher may pass options that show nowhere.
        ensure!(self.process.exe()?.ends_with("java"), "the JVM's options are not known");
        let arguments: Vec<_> = self.process.cmdline()?.into_iter().map(Into::into).collect();
        let mut options = command_line::split(&arguments).0.join(" ");
        let variables = self.process.environ()?;
        for name in command_line::OPTION_VARIABLES {
            options += &format!(
                " {}",
                variables.get(name.as_ref() as &std::ffi::OsStr).cloned().unwrap_or_default().display()
            );
        }
        let options = command_line::with_files(&options, &self.proc.join("cwd"));
        Ok(!options.context("the JVM's options are not known")?.contains("+DisableAttachMechanism"))
    }
}
