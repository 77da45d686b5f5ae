//! Help, mistakes, and the commands that only print.

use std::os::unix::fs::PermissionsExt;

use super::{assert_refused, run};
use crate::support::{LASTGASP, Running, command, lastgasp, report_of};

const COMMANDS: [&str; 8] = ["demo", "run", "check", "serve", "report", "probe", "install", "completions"];

#[test]
fn the_version_is_the_crates() {
    assert_eq!(run(&["--version"]).stdout, format!("lastgasp {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn every_command_has_help_with_an_example() {
    let (overview, bare) = (run(&["--help"]), run(&[]));
    assert_eq!((overview.status, bare.status, &bare.stderr), (0, 2, &overview.stdout));
    for name in COMMANDS {
        assert!(overview.stdout.contains(&format!("\n  {name} ")), "{name}");
        let help = run(&[name, "--help"]);
        let (_, example) = help.stdout.split_once("Example:").unwrap_or_else(|| panic!("{help:#?}"));
        assert!(help.status == 0 && example.contains(&format!("lastgasp {name}")), "{help:#?}");
    }
}

#[test]
fn every_flag_has_its_variable() {
    let mut flags = 0;
    for name in COMMANDS {
        let help = run(&[name, "--help"]).stdout;
        for flag in help.lines().filter_map(|line| line.strip_prefix("      --")?.split(' ').next()) {
            let variable = format!("LASTGASP_{}]", flag.to_uppercase().replace('-', "_"));
            assert!(help.contains(&variable), "{name} --{flag} has no variable");
            flags += 1;
        }
    }
    assert!(flags > 30, "only {flags} flags were found");
}

#[test]
fn help_does_not_show_a_variables_value() {
    let help = Running::start(lastgasp(&["run", "--help"]).env("LASTGASP_PUSH", "http://me:hunter2@127.0.0.1")).wait();
    assert!(help.stdout.contains("LASTGASP_PUSH") && !help.stdout.contains("hunter2"));
}

#[test]
fn a_mistake_gets_one_line_that_names_it() {
    let mistakes = [
        ("reprot", "'report'"),
        ("report", "<JOURNAL>"),
        ("report --fromat json file", "'--format'"),
        ("report --format yaml file", "text, json, html"),
        ("report --fail-on info file", "error, warning"),
        ("run", "<CMD>"),
        ("run --deadline 10 -- true", "a duration reads like 500ms"),
        ("run --deadline 0s -- true", "longer than 0"),
        ("run --stop-signal QUITE -- true", "QUIT, SIGQUIT or 3"),
        ("check --stop-signal KILL -- true", "cannot be passed on"),
        ("run --linger 9years -- true", "a year at most"),
        ("check --slow cache=soon -- true", "--slow"),
        ("check --ignore slow-disposal -- true", "slow-dispose"),
        ("serve --lost-after=-1s", "--lost-after"),
        ("demo --push ftp://127.0.0.1", "--push"),
        ("demo --listen 127.0.0.1:99999", "127.0.0.1:99999"),
        ("probe --out /dev/null/probe.cjs", "cannot write /dev/null/probe.cjs"),
        ("install /dev/null/bin", "cannot write /dev/null/bin/lastgasp"),
        ("completions tcsh", "bash"),
    ];
    for (arguments, cause) in mistakes {
        assert_refused(&run(&arguments.split(' ').collect::<Vec<_>>()), cause);
    }
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let script = r#"source <("$0" completions bash); COMP_WORDS=(lastgasp "$@"); COMP_CWORD=$#
        _lastgasp lastgasp "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}""#;
    let complete = |words: &[&str]| Running::start(command("bash").args(["-c", script, LASTGASP]).args(words)).wait();
    assert_eq!(complete(&["de"]).stdout, "demo\n");
    assert_eq!(complete(&["run", "--dr"]).stdout, "--drain-delay\n");
    assert_eq!(complete(&["report", "--format", "h"]).stdout, "html\n");
    for shell in ["zsh", "fish"] {
        assert!(run(&["completions", shell]).stdout.contains("drain-delay"), "{shell}");
    }
}

#[test]
fn the_printed_probe_records_a_node_app_that_we_did_not_start() {
    let directory = tempfile::tempdir().unwrap();
    let [probe, journal] = ["probe.cjs", "shutdown.jsonl"].map(|name| directory.path().join(name));
    assert_eq!(run(&["probe", "--out", probe.to_str().unwrap()]).status, 0);
    assert_eq!(std::fs::read_to_string(&probe).unwrap(), run(&["probe"]).stdout);

    let app = "const timer = setInterval(() => {}, 1000);
        process.on('SIGTERM', () => globalThis[Symbol.for('lastgasp')].step('timer', {}, () => clearInterval(timer)));
        console.log('ready');";
    std::fs::write(directory.path().join("app.js"), app).unwrap();
    let mut node = command("node");
    node.current_dir(&directory).args(["--require", "./probe.cjs", "app.js"]).env("LASTGASP_JOURNAL", &journal);
    let mut app = Running::start(&mut node);
    app.wait_for("ready");
    assert_eq!(app.terminate().status, 0);
    assert_eq!(report_of(&journal)["steps"][0]["component"], "timer");
}

#[test]
fn install_makes_a_copy_that_anyone_can_run_also_over_one_that_is_running() {
    let directory = tempfile::tempdir().unwrap();
    let copy = directory.path().join("bin/lastgasp");
    let install = || {
        let script = r#"umask 077; exec "$0" install bin"#;
        Running::start(command("sh").args(["-c", script, LASTGASP]).current_dir(&directory)).wait().status
    };
    assert_eq!(install(), 0);
    let running = Running::start(command(&copy).args(["run", "--", "sleep", "60"]));
    running.wait_for("running sleep");
    assert_eq!(install(), 0);
    assert_eq!(copy.metadata().unwrap().permissions().mode() & 0o777, 0o755);
    assert_eq!(copy.parent().unwrap().read_dir().unwrap().count(), 1);
}
