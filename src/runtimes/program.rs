//! A command or a process, as far as it shows which runtime it is.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::launchers::{Launcher, classify};

/// The kernel reads no more of a `#!` line.
const SHEBANG_BYTES: u64 = 256;

/// No start script or settings file is longer.
const MAX_TEXT_BYTES: u64 = 256 << 10;

/// A command that is about to start, or a process.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// As the process has them, so a script's interpreter comes first.
    pub arguments: Vec<OsString>,
    /// The real file. Empty if it is not known.
    pub executable: PathBuf,
    /// None before the start.
    pub pid: Option<u32>,
}

impl Program {
    pub fn of_command(words: &[OsString]) -> Self {
        let mut arguments = words.to_vec();
        let mut file = words.first().and_then(|name| find_program(name));
        if let Some(script) = &file
            && !is_shim(script)
            && let Some(interpreter) = interpreter_of(script)
        {
            arguments[0] = script.into();
            arguments.splice(..0, interpreter);
            file = find_program(&arguments[0]);
        }
        Self { arguments, executable: file.and_then(|file| file.canonicalize().ok()).unwrap_or_default(), pid: None }
    }

    pub fn of_process(pid: u32) -> Self {
        let line = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        let words = line.strip_suffix(b"\0").unwrap_or(&line).split(|&byte| byte == 0);
        Self {
            arguments: words.map(|word| OsStr::from_bytes(word).to_owned()).collect(),
            executable: fs::read_link(format!("/proc/{pid}/exe")).unwrap_or_default(),
            pid: Some(pid),
        }
    }

    /// The file name in the first argument.
    pub fn name(&self) -> &str {
        self.arguments.first().map_or("", |first| file_name(first.as_ref()))
    }

    pub fn executable_name(&self) -> &str {
        file_name(&self.executable)
    }

    /// The launcher that it is, or that it runs as its script.
    pub fn launcher(&self) -> Option<Launcher> {
        let mut arguments = self.arguments.iter().skip(1).filter_map(|argument| argument.to_str());
        classify(self.name().split(' ').next()?, arguments.find(|argument| !argument.starts_with('-')))
    }

    /// What a shell is to run: the argument of `-c`, or the text of its script.
    pub fn shell_text(&self) -> Option<String> {
        if self.launcher() != Some(Launcher::Shell) {
            return None;
        }
        let mut is_inline = false;
        for argument in self.arguments[1..].iter().map(|argument| argument.to_string_lossy()) {
            match argument.strip_prefix('-') {
                Some(flags) => is_inline |= !flags.starts_with('-') && flags.contains('c'),
                None if is_inline => return Some(argument.into_owned()),
                None => return read_text(Path::new(&*argument)),
            }
        }
        None
    }
}

/// The file that `name` stands for as a command.
pub fn find_program(name: &OsStr) -> Option<PathBuf> {
    if name.as_bytes().contains(&b'/') {
        return Some(name.into());
    }
    let path = std::env::var_os("PATH").unwrap_or_else(|| "/bin:/usr/bin".into());
    std::env::split_paths(&path).map(|directory| directory.join(name)).find(|file| file.is_file())
}

/// The text of a small regular file, without a byte order mark.
pub fn read_text(path: &Path) -> Option<String> {
    Some(head(path, MAX_TEXT_BYTES)?.trim_start_matches('\u{feff}').to_owned())
}

/// Whether a shell script gives `variable` a value only while it has none.
pub fn has_default_for(variable: &str, script: &str) -> bool {
    let start = format!("${{{variable}");
    let is_default =
        |rest: &str| rest.trim_start_matches(':').strip_prefix(['-', '=']).is_some_and(|value| !value.starts_with('}'));
    script.split(&start).skip(1).any(is_default) || script.replace(['"', '{'], "").contains(&format!("-z ${variable}"))
}

/// The first `limit` bytes of a regular file, as text.
pub fn head(path: &Path, limit: u64) -> Option<String> {
    // Reading a pipe or a device would take the app's input.
    if !path.is_file() {
        return None;
    }
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(limit).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// A version manager's stand-in for a program, which says less than its name does.
fn is_shim(script: &Path) -> bool {
    script.parent().is_some_and(|directory| directory.ends_with("shims"))
}

/// The words of a script's `#!` line, without an `env` in front.
fn interpreter_of(script: &Path) -> Option<Vec<OsString>> {
    let head = head(script, SHEBANG_BYTES)?;
    let words = head.strip_prefix("#!")?.lines().next()?.split_whitespace();
    let words = words.skip_while(|word| word.ends_with("/env") || word.starts_with('-') || word.contains('='));
    let words: Vec<_> = words.map(OsString::from).collect();
    (!words.is_empty()).then_some(words)
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_default_for_a_variable_is_told_from_an_addition_to_it() {
        let has_default = |script| has_default_for("PYTHONPATH", script);
        assert!(has_default("export PYTHONPATH=${PYTHONPATH:-/app}"));
        assert!(has_default(r#"[ -z "${PYTHONPATH}" ] && export PYTHONPATH=/app"#));
        assert!(!has_default(r#"export PYTHONPATH="${PYTHONPATH:-}:/app""#));
        assert!(!has_default("export PYTHONPATH=/app${PYTHONPATH:+:$PYTHONPATH}"));
    }
}
