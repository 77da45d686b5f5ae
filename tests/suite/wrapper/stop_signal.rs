//! Apps that stop on another signal than SIGTERM.

use libc::{SIGQUIT, SIGUSR1};
use nix::sys::signal::Signal;

use super::scene::*;
use crate::support::{LASTGASP, Running, codes, eventually};

/// Stops well on SIGQUIT or SIGUSR1, reloads on SIGHUP, and has no handler for SIGTERM.
const SERVER: &[&str] = &[
    "perl",
    "-e",
    r#"$| = 1; $SIG{QUIT} = $SIG{USR1} = sub { exit }; $SIG{HUP} = sub { print "reloaded\n" };
    print "ready as $$\n"; sleep 60 for 1..2"#,
];

#[test]
fn the_stop_signal_and_sigterm_both_begin_the_shutdown_and_the_app_gets_its_own() {
    for (flag, sent, own) in [("QUIT", Signal::SIGTERM, SIGQUIT), ("SIGUSR1", Signal::SIGUSR1, SIGUSR1)] {
        let scene = Scene::new();
        let flags = format!("--stop-signal {flag} --listen 127.0.0.1:0 --drain-delay 1h --report report.json");
        let mut run = ready(&mut scene.run(&flags, LISTENER));
        let readyz = format!("{}/readyz", served_url(&run));
        run.signal(sent);
        eventually("503", || (status_of(&readyz) == 503).then_some(()));
        assert_eq!(heard(&run.stdout(), "app"), [0; 0]);
        run.signal(sent);
        run.wait_for("app got ");
        dismiss(run.pid());
        assert_eq!(heard(&run.wait().stdout, "app"), [own]);
        assert_eq!(scene.report()["signal"], Signal::try_from(own).unwrap().as_str());
    }
}

#[test]
fn check_sends_it() {
    let scene = Scene::new();
    for (flags, found) in [(&["--stop-signal", "quit"][..], &[][..]), (&[], &["no-handler"])] {
        let mut check = scene.command(LASTGASP);
        check.args(["check", "--format", "json"]).args(flags).arg("--").args(SERVER);
        assert_eq!(codes(&Running::start(&mut check).wait().json()), found);
    }
}

#[test]
fn without_the_flag_an_app_that_ends_soon_after_is_reported_and_told_what_was_skipped() {
    let scene = Scene::new();
    for (signal, flags) in [(Signal::SIGQUIT, "--drain-delay 1h"), (Signal::SIGUSR1, "")] {
        let mut run = ready(&mut scene.run(&format!("{flags} --report report.json"), SERVER));
        run.signal(signal);
        let said = run.wait().stderr;
        assert_eq!((&scene.report()["signal"], &scene.report()["outcome"]), (&signal.as_str().into(), &"clean".into()));
        assert_eq!(said.contains("without --drain-delay: pass --stop-signal SIGQUIT"), !flags.is_empty(), "{said}");
    }
}

#[test]
fn a_reload_is_no_part_of_the_shutdown_that_follows_it() {
    let scene = Scene::new();
    let mut run = ready(&mut scene.run("--report report.json", SERVER));
    run.signal(Signal::SIGHUP);
    run.wait_for("reloaded");
    run.terminate();
    assert_eq!(scene.report()["signal"], "SIGTERM");
}
