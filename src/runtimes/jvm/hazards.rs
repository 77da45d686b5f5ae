//! Finds what would keep a JVM from starting with the agent, or would change how it runs.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use super::command_line::{self, OPTION_VARIABLES};
use crate::runtimes::program::{find_program, read_text};
use crate::runtimes::tooling::{Invocation, Program};

/// With one of these, a JVM may refuse to start with an agent.
const FATAL_OPTIONS: [&str; 8] = [
    "-Djava.system.class.loader",
    "--limit-modules",
    "-Xshare:dump",
    "-Xshare:on",
    "ArchiveClassesAtExit",
    "AutoCreateSharedArchive",
    "AOTMode",
    "AOTCacheOutput",
];

/// With one of these, an agent costs the app its fast start, its checkpoint or its permissions.
const SPOILED_OPTIONS: [&str; 4] = ["SharedArchiveFile", "AOTCache", "CRaC", "-Djava.security.manager"];

/// Fails unless the JVM that `invocation` starts directly is sure to run with the agent.
pub fn check_command(program: &Program, invocation: &Invocation) -> anyhow::Result<()> {
    check_installation(&program.executable, invocation.rehearsal)?;
    let options = command_line::split(&program.arguments).0.join(" ") + " " + &variables(invocation, &OPTION_VARIABLES);
    let options = command_line::with_files(&options, Path::new("")).context("a file of JVM options cannot be read")?;
    check_options(&options, &FATAL_OPTIONS)?;
    if !invocation.rehearsal {
        check_options(&options, &SPOILED_OPTIONS)?;
    }
    Ok(())
}

/// Fails if a JVM that the script or tool may start would refuse the agent.
pub fn check_launcher(program: &Program, invocation: &Invocation) -> anyhow::Result<()> {
    let words: Vec<_> = program.arguments.iter().map(|word| word.to_string_lossy()).collect();
    let text = [
        words.join(" "),
        program.shell_text().unwrap_or_default(),
        variables(invocation, &OPTION_VARIABLES),
        variables(invocation, &["JAVA_OPTS", "CATALINA_OPTS"]),
    ];
    let text = text.join(" ");
    check_options(&text, &FATAL_OPTIONS)?;
    possible_jvms(program, invocation, &text).iter().try_for_each(|java| check_installation(java, true))
}

/// Those that the text names, else those of the environment, and one that lies beside the script, as jlink puts it.
fn possible_jvms(program: &Program, invocation: &Invocation, text: &str) -> Vec<PathBuf> {
    let words = text.split(|letter: char| letter.is_whitespace() || "\"'=;".contains(letter));
    let mut candidates: Vec<PathBuf> = words.filter(|word| word.ends_with("/java")).map(PathBuf::from).collect();
    let scripts = program.arguments.iter().take(2).filter_map(|word| Path::new(word).canonicalize().ok());
    for script in scripts.skip(1) {
        candidates.extend(["java", "jre/bin/java", "../jre/bin/java"].map(|near| script.with_file_name(near)));
    }
    for home in ["JAVA_HOME", "JRE_HOME"].map(|name| invocation.variable(name)) {
        if !home.is_empty() {
            candidates.push(Path::new(&home).join("bin/java"));
        }
    }
    candidates.extend(find_program("java".as_ref()));
    let files = candidates.iter().filter_map(|candidate| candidate.canonicalize().ok());
    // A version manager's shim is no JVM.
    files.filter(|java| home_of(java).is_some_and(|home| home.join("lib").is_dir())).collect()
}

fn variables(invocation: &Invocation, names: &[&str]) -> String {
    names.iter().map(|name| invocation.variable(name).to_string_lossy().into_owned() + " ").collect()
}

fn check_options(options: &str, hazards: &[&str]) -> anyhow::Result<()> {
    match hazards.iter().find(|hazard| options.contains(*hazard)) {
        Some(hazard) => bail!("the JVM is started with {hazard}"),
        None => Ok(()),
    }
}

/// Up to Java 8, a JDK holds its runtime in `jre`.
fn home_of(java: &Path) -> Option<PathBuf> {
    let home = java.parent()?.parent()?;
    Some(if home.join("jre/lib").is_dir() { home.join("jre") } else { home.to_owned() })
}

fn check_installation(java: &Path, rehearsal: bool) -> anyhow::Result<()> {
    let home = home_of(java).context("the JVM's installation was not found")?;
    let lib = home.join("lib");
    ensure!(lib.join("modules").is_file() || is_java_8(&home), "the JVM is not known to be Java 8 or later");

    // Java 8 keeps its libraries in a folder named after the processor.
    let folders = lib.read_dir()?.flatten().map(|entry| entry.path()).chain([lib.clone()]);
    let folders: Vec<_> = folders.collect();
    ensure!(folders.iter().any(|folder| folder.join("libinstrument.so").is_file()), "the JVM has no java.instrument");
    ensure!(rehearsal || !folders.iter().any(|folder| folder.join("j9vm").is_dir()), "the JVM is OpenJ9");
    Ok(())
}

/// Some builds have no `release` file. Only Java 8 had Nashorn as an extension.
fn is_java_8(home: &Path) -> bool {
    let mut releases = ["release", "../release"].into_iter().filter_map(|name| read_text(&home.join(name)));
    releases.any(|release| release.contains("JAVA_VERSION=\"1.8")) || home.join("lib/ext/nashorn.jar").is_file()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(files: &[&str], rehearsal: bool) -> String {
        let home = tempfile::tempdir().unwrap();
        for file in files {
            let (name, text) = file.split_once(' ').unwrap_or((file, ""));
            std::fs::create_dir_all(home.path().join(name).parent().unwrap()).unwrap();
            std::fs::write(home.path().join(name), text).unwrap();
        }
        check_installation(&home.path().join("bin/java"), rehearsal)
            .map_or_else(|why| why.to_string(), |()| "ok".into())
    }

    #[test]
    fn only_an_installation_that_is_known_to_take_the_agent_gets_it() {
        let old_library = "jre/lib/amd64/libinstrument.so";
        assert_eq!(verdict(&["lib/modules", "lib/libinstrument.so"], false), "ok");
        assert_eq!(verdict(&["release JAVA_VERSION=\"1.8.0_432\"", old_library], false), "ok");
        assert!(verdict(&["release JAVA_VERSION=\"1.7.0_80\"", old_library], true).contains("Java 8 or later"));
        assert!(verdict(&[], true).contains("Java 8 or later"));
        assert!(verdict(&["lib/modules"], true).contains("java.instrument"));

        let open_j9 = ["lib/modules", "lib/libinstrument.so", "lib/j9vm/libjvm.so"];
        assert_eq!(verdict(&open_j9, false), "the JVM is OpenJ9");
        assert_eq!(verdict(&open_j9, true), "ok");
    }
}
