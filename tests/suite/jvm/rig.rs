//! Builds the Java programs, and starts them bare and under lastgasp.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Ended, Running, command, events_in, lastgasp, repo, report_of};

/// The oldest that is supported, the one that builds the agent, and the newest.
pub const JDKS: [&str; 3] = ["jdk8", "jdk17", "jdk25"];
pub const NEWEST: &str = "jdk25";

/// From Debian.
const LIBRARIES: &str = "spring3-core spring3-beans spring3-context spring3-aop spring3-expression commons-logging \
                         geronimo-annotation-1.3-spec jetty9-server jetty9-util jetty9-io jetty9-http servlet-api \
                         log4j-api log4j-core tomcat10-servlet-api";

pub static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join("jvm-classes");
    std::fs::create_dir_all(&classes).unwrap();
    let class_path = with_libraries(&classes);
    let sources = |folder: &str| {
        let files = repo("tests/suite/jvm/programs").join(folder).join("shop").read_dir().unwrap();
        files.map(|file| file.unwrap().path()).collect::<Vec<_>>()
    };
    javac(
        "jdk17",
        &["--release", "8", "-cp", &class_path],
        &[sources("plain"), sources("libraries")].concat(),
        &classes,
    );
    javac(NEWEST, &["-cp", &class_path], &sources("newest"), &classes);
    classes
});

fn with_libraries(classes: &Path) -> String {
    let jars = LIBRARIES.split(' ').map(|name| format!(":/usr/share/java/{name}.jar"));
    classes.display().to_string() + &jars.collect::<String>()
}

/// Compiles with every lint on, but the two that complain of Debian's jars.
pub fn javac(jdk: &str, options: &[&str], sources: &[PathBuf], output: &Path) {
    let mut javac = command(tool(jdk, "javac"));
    javac.args(["-Xlint:all,-path,-classfile", "-Werror", "-proc:none", "-J-XX:TieredStopAtLevel=1", "-d"]).arg(output);
    let ended = Running::start(javac.args(options).args(sources)).wait();
    assert_eq!(ended.status, 0, "{}", ended.stderr);
}

pub fn tool(jdk: &str, name: &str) -> String {
    repo(&format!(".tools/{jdk}/bin/{name}")).display().to_string()
}

/// The command line for `words`: any options, a class in the package `shop`, and its arguments.
pub fn java(jdk: &str, words: &str) -> Vec<String> {
    let start = [tool(jdk, "java"), "-cp".to_owned(), with_libraries(&CLASSES)];
    start.into_iter().chain(words.split(' ').map(str::to_owned)).collect()
}

pub fn bare(words: &[String]) -> Command {
    let mut bare = command(&words[0]);
    bare.args(&words[1..]);
    bare
}

/// Starts a program, and stops it once it is ready.
#[track_caller]
pub fn stop(command: &mut Command) -> Ended {
    let mut running = Running::start(command);
    running.wait_for("ready");
    running.terminate()
}

/// A journal, and the commands that write it.
pub struct Recording(TempDir);

/// What a shutdown left behind.
pub struct Stopped {
    pub ended: Ended,
    pub events: Vec<Value>,
    pub report: Value,
}

impl Recording {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> PathBuf {
        self.0.path().join("journal.jsonl")
    }

    pub fn run(&self, flags: &[&str], words: &[String]) -> Command {
        let mut run = lastgasp(&["run"]);
        run.env("LASTGASP_JOURNAL", self.path()).args(flags).arg("--").args(words);
        run
    }

    #[track_caller]
    pub fn stop(&self, command: &mut Command) -> Stopped {
        let ended = stop(command);
        Stopped { ended, events: events_in(&self.path()), report: report_of(&self.path()) }
    }
}

/// One shutdown under `run`.
#[track_caller]
pub fn under_run(flags: &[&str], words: &[String]) -> Stopped {
    let recording = Recording::new();
    recording.stop(&mut recording.run(flags, words))
}

/// As [`under_run`], with the agent as intrusive as in a rehearsal.
#[track_caller]
pub fn rehearsed(words: &[String]) -> Stopped {
    let recording = Recording::new();
    let mut words = words.to_vec();
    words.insert(1, format!("-javaagent:{}", AGENT.display()));
    let words = [vec!["env".to_owned(), "LASTGASP_REHEARSAL=1".to_owned()], words].concat();
    recording.stop(&mut recording.run(&[], &words))
}

/// Hides the JVM from `run`, which then loads no agent.
pub fn behind_script(words: &[String]) -> Vec<String> {
    [["sh", "-c", "exec \"$@\"", "sh"].map(str::to_owned).to_vec(), words.to_vec()].concat()
}

/// The agent as `lastgasp probe` gives it.
pub static AGENT: LazyLock<PathBuf> = LazyLock::new(|| {
    let jar = Path::new(env!("CARGO_TARGET_TMPDIR")).join("lastgasp-agent.jar");
    assert_eq!(Running::start(lastgasp(&["probe", "jvm", "--out"]).arg(&jar)).wait().status, 0);
    jar
});

impl Stopped {
    pub fn all(&self, event: &str) -> Vec<&Value> {
        self.events.iter().filter(|entry| entry["event"] == event).collect()
    }

    /// The components of the steps, sorted.
    pub fn components(&self) -> Vec<&str> {
        let mut components: Vec<_> =
            self.all("start").iter().map(|start| start["component"].as_str().unwrap()).collect();
        components.sort_unstable();
        components
    }
}

/// Asserts that a finding with `code` has all of `words` in its message.
#[track_caller]
pub fn assert_names(report: &Value, code: &str, words: &[&str]) {
    let findings = report["findings"].as_array().unwrap();
    let mut messages = findings.iter().filter(|it| it["code"] == code).map(|it| it["message"].as_str().unwrap());
    assert!(messages.any(|message| words.iter().all(|word| message.contains(word))), "{code} {words:?}: {findings:#?}");
}

/// Such as `shop/Hooks.java:31`, for the line after the one that holds `text`.
pub fn line_after(file: &str, text: &str) -> String {
    let source = std::fs::read_to_string(repo("tests/suite/jvm/programs").join(file)).unwrap();
    let number = source.lines().position(|line| line.contains(text)).unwrap() + 2;
    format!("{}:{number}", file.split_once('/').unwrap().1)
}
