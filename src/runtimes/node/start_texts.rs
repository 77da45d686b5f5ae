//! Reads what can be read of how a command starts: its words, the files that they name, and the files that those name.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};

use super::RUNTIME;
use crate::runtimes::launchers::{Launcher, tool_of_script};
use crate::runtimes::program::{Program, find_program, head, read_text};

/// These keep the app's start from waiting for us.
const MAX_SCRIPTS: usize = 64;
const MAX_OTHER_FILES: usize = 16;
const MAX_LOOKUPS: usize = 10_000;

/// The probe in such a program sees for itself what the program starts.
const NODE_SOURCES: [&str; 6] = ["js", "cjs", "mjs", "ts", "cts", "mts"];

/// The texts that say how a command starts.
#[derive(Default)]
pub(super) struct StartTexts {
    /// Shell scripts, and the scripts of packages.
    pub(super) scripts: String,
    /// Any other file, such as a launcher in another language or a list of flags.
    pub(super) files: String,
    /// One of them, or the command itself, starts Node.
    pub(super) starts_node: bool,
    /// There were more scripts, or longer ones, than the limits allow.
    pub(super) is_partial: bool,
}

#[derive(Default)]
struct Reader {
    texts: StartTexts,
    /// Each text, and whether its words may be commands on the `PATH`.
    unread: VecDeque<(String, bool)>,
    /// Where a relative name may lead: beside a script, or where one changes to.
    directories: Vec<PathBuf>,
    seen_words: HashSet<String>,
    seen_scripts: HashSet<PathBuf>,
    seen_files: HashSet<PathBuf>,
    lookups: usize,
    runs_package_scripts: bool,
}

impl StartTexts {
    pub(super) fn of(program: &Program) -> Self {
        let mut reader = Reader { directories: vec![PathBuf::new()], ..Reader::default() };
        let arguments: Vec<_> = program.arguments.iter().map(|argument| argument.to_string_lossy()).collect();
        let is_node = RUNTIME.programs.contains(&program.name()) || program.executable_name() == "node";
        if is_node && program.launcher().is_none() && !arguments.iter().any(|word| word == "--run") {
            return Self { starts_node: true, ..Self::default() };
        }
        reader.texts.starts_node = is_node;
        reader.texts.scripts = program.shell_text().unwrap_or_default();
        arguments.iter().filter(|word| word.contains(' ')).for_each(|word| reader.add_file(Path::new(&**word)));
        reader.unread.push_back((arguments.join(" "), true));
        while let Some((text, has_commands)) = reader.unread.pop_front() {
            reader.follow(&text, has_commands);
        }
        reader.texts
    }
}

impl Reader {
    fn follow(&mut self, text: &str, has_commands: bool) {
        let mut previous = "";
        for word in split(text) {
            // What a variable stands for is not known, so the rest of the path is tried in each directory.
            let name = word.rsplit_once('$').map_or(word, |(_, rest)| rest.split_once('/').map_or("", |parts| parts.1));
            if std::mem::replace(&mut previous, word) == "cd" {
                self.places(name).into_iter().filter(|path| path.is_dir()).for_each(|path| self.add_directory(path));
            }
            let tool = tool_of_script(word).filter(|tool| RUNTIME.launchers.contains(tool));
            self.runs_package_scripts |= word == "--run" || matches!(tool, Some("npm" | "pnpm" | "yarn"));
            if tool.is_some() || matches!(word.rsplit('/').next(), Some("node" | "nodejs")) {
                self.texts.starts_node = true;
            } else if !name.is_empty() && !name.starts_with('-') && (has_commands || name.contains(['.', '/'])) {
                self.look_up(name, has_commands);
            }
        }
        if self.runs_package_scripts {
            self.directories.clone().iter().for_each(|directory| self.add_package(directory));
        }
    }

    fn look_up(&mut self, name: &str, may_be_command: bool) {
        if !self.seen_words.insert(name.to_owned()) {
            return;
        }
        self.lookups += self.directories.len();
        if self.lookups > MAX_LOOKUPS {
            self.texts.is_partial |= may_be_command;
            return;
        }
        let on_path = if may_be_command { find_program(name.as_ref()) } else { None };
        self.places(name).into_iter().chain(on_path).for_each(|path| self.add_file(&path));
    }

    /// A name with a slash in front may also be what follows `$(dirname "$0")`.
    fn places(&self, name: &str) -> Vec<PathBuf> {
        let relative = self.directories.iter().map(|directory| directory.join(name.trim_start_matches('/')));
        relative.chain(name.starts_with('/').then(|| name.into())).collect()
    }

    fn add_directory(&mut self, directory: PathBuf) {
        if !self.directories.contains(&directory) {
            self.directories.push(directory);
            // A name that led nowhere may lead somewhere now.
            self.seen_words.clear();
        }
    }

    fn add_file(&mut self, path: &Path) {
        // The kernel's own files show no length, and reading one may block.
        if !path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0) {
            return;
        }
        let program = Program::of_command(&[Path::new(".").join(path).into()]);
        if matches!(program.name(), "node" | "nodejs") || program.executable_name() == "node" {
            self.texts.starts_node = true;
            return;
        }
        let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
        let is_script = program.launcher() == Some(Launcher::Shell);
        if NODE_SOURCES.contains(&extension) || !is_text(path) || !self.is_to_read(path, is_script) {
            return;
        }
        let text = read_text(path).unwrap_or_default();
        if is_script {
            self.add_directory(path.parent().unwrap_or(path).to_owned());
        }
        self.add_text(text, is_script);
    }

    fn add_package(&mut self, directory: &Path) {
        let path = directory.join("package.json");
        if self.is_to_read(&path, true) {
            let package: serde_json::Value =
                read_text(&path).and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
            let scripts = package["scripts"].as_object().into_iter().flat_map(|scripts| scripts.values());
            self.add_text(scripts.flat_map(|script| [script.as_str().unwrap_or(""), "\n"]).collect(), true);
        }
    }

    fn add_text(&mut self, text: String, is_script: bool) {
        if is_script {
            self.texts.scripts.extend(["\n", &text]);
            self.unread.push_front((text, true));
        } else {
            self.texts.files.extend(["\n", &text]);
            self.unread.push_back((text, false));
        }
    }

    fn is_to_read(&mut self, path: &Path, is_script: bool) -> bool {
        let (seen, limit) =
            if is_script { (&mut self.seen_scripts, MAX_SCRIPTS) } else { (&mut self.seen_files, MAX_OTHER_FILES) };
        let is_new = path.canonicalize().is_ok_and(|path| seen.insert(path));
        self.texts.is_partial |= is_script && seen.len() > limit;
        is_new && seen.len() <= limit
    }
}

fn is_text(path: &Path) -> bool {
    head(path, 256).is_some_and(|start| !start.contains('\0'))
}

/// The words of a script in any language, without its comments and the quotes and brackets around them.
pub(super) fn split(text: &str) -> impl Iterator<Item = &str> {
    let is_between = |letter: char| letter.is_whitespace() || ";=\"'`,()[]{}<>|&".contains(letter);
    text.lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .flat_map(move |line| line.split(is_between))
        .map(|word| word.split_once(":-").map_or(word, |(_, default)| default))
        .filter(|word| !word.is_empty())
}
