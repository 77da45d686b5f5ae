//! An init's duties, as PID 1 and as a subreaper.

use libc::{SIGCHLD, SIGKILL, SIGSTOP, SIGTERM};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use procfs::process::Process;

use super::scene::*;
use crate::support::{Running, children_of, eventually};

const AS_INIT: &str = r#"exec "$@""#;

/// `app` under a subreaper and under PID 1, each with the id of `run`.
fn under_both(scene: &Scene, app: &[&str]) -> [(Running, Pid); 2] {
    let (subreaper, contained) = (ready(&mut scene.run("", app)), ready(&mut scene.run_contained(AS_INIT, "", app)));
    let (subreaper_pid, init) = (subreaper.pid(), init_of(&contained));
    [(subreaper, subreaper_pid), (contained, init)]
}

#[test]
fn the_status_is_the_app_s_own() {
    let scene = Scene::new();
    let real_time = libc::SIGRTMIN() + 2;
    let kill_real_time = format!("kill -{real_time} $$");
    let exits = [("exit 0", 0), ("exit 2", 2), ("exit 127", 127), ("exit 255", 255)];
    let deaths = [("kill -TERM $$", 143), ("kill -KILL $$", 137), (&kill_real_time, 128 + real_time)];
    for (script, status) in exits.into_iter().chain(deaths) {
        assert_eq!(finished(&mut scene.run("", &["sh", "-c", script])).status, status, "{script}");
        assert_eq!(finished(&mut scene.run_contained(AS_INIT, "", &["sh", "-c", script])).status, status, "{script}");
    }
}

#[test]
fn a_program_that_cannot_start_gets_a_shell_s_status_and_one_line() {
    let scene = Scene::new();
    for (program, status) in [("no-such-program", 127), ("./missing", 127), ("./service.sh", 126), ("./tmp", 126)] {
        let ended = finished(&mut scene.run("--state-dir state", &[program]));
        assert_eq!((ended.status, ended.stderr.lines().count()), (status, 1), "{ended:?}");
        assert_says(&ended.stderr, &format!("lastgasp: cannot start {program}: "));
        assert_eq!(journals_in(&scene.path("state/journals")), 0);
    }
}

#[test]
fn a_missing_program_gives_127_even_when_part_of_the_path_is_closed() {
    let script = r#"mkdir -m 0 closed; PATH=closed:$PATH exec setpriv --bounding-set -all "$@""#;
    assert_eq!(finished(&mut Scene::new().run_contained(script, "", &["no-such-program"])).status, 127);
}

#[test]
fn every_catchable_signal_is_forwarded_once() {
    let standard = (1..32).filter(|signal| ![SIGKILL, SIGSTOP, SIGCHLD].contains(signal));
    let signals: Vec<_> = standard.chain(libc::SIGRTMIN()..libc::SIGRTMAX()).collect();
    for (mut running, run) in under_both(&Scene::new(), LISTENER) {
        for &signal in &signals {
            send(run, signal);
            eventually("the signal", || heard(&running.stdout(), "app").contains(&signal).then_some(()));
        }
        dismiss(run);
        let ended = running.wait();
        assert_eq!((ended.status, heard(&ended.stdout, "app")), (7, signals.clone()));
    }
}

#[test]
fn real_time_signals_queue_and_one_sent_to_our_group_arrives_once() {
    let scene = Scene::new();
    let (mut run, queued) = (ready(&mut scene.run("", LISTENER)), libc::SIGRTMIN());
    killpg(run.pid(), Signal::SIGTERM).unwrap();
    // Unlike SIGTERM, two of these cannot merge into one.
    (0..100).for_each(|_| send(Pid::from_raw(-run.pid().as_raw()), queued));
    dismiss(run.pid());
    assert_eq!(heard(&run.wait().stdout, "app"), [vec![SIGTERM], vec![queued; 100]].concat());
}

#[test]
fn an_app_with_no_handler_dies_of_the_signal_even_under_pid_1() {
    for signal in [libc::SIGTERM, libc::SIGINT, libc::SIGHUP, libc::SIGUSR1] {
        for (mut running, run) in under_both(&Scene::new(), &["sh", "-c", "echo ready as $$; exec sleep 120"]) {
            send(run, signal);
            assert_eq!(running.wait().status, 128 + signal);
        }
    }
}

#[test]
fn orphans_are_adopted_and_reaped_and_their_status_is_not_the_app_s() {
    let app = ["sh", "-c", "for _ in $(seq 30); do (sleep 120 &); done; exec python3 listener.py"];
    for (mut running, run) in under_both(&Scene::new(), &app) {
        let orphans = eventually("30 orphans", || {
            let orphans: Vec<_> = children_of(run).into_iter().filter(|child| child.comm == "sleep").collect();
            (orphans.len() == 30).then_some(orphans)
        });
        orphans.iter().for_each(|orphan| send(Pid::from_raw(orphan.pid), SIGKILL));
        eventually("no zombie", || (children_of(run).len() == 1).then_some(()));
        dismiss(run);
        let ended = running.wait();
        assert_eq!((ended.status, heard(&ended.stdout, "app")), (7, vec![]));
    }
}

#[test]
fn the_signal_mask_and_ignored_signals_reach_the_app_as_they_came() {
    let scene = Scene::new();
    let show = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"];
    let mut seen = Vec::new();
    for setting in ["", "--ignore-signal=PIPE", "--ignore-signal=CHLD,INT,TTOU,SEGV --block-signal=TERM,TTIN,ILL,40"] {
        let direct = finished(scene.command("env").args(setting.split_whitespace()).args(show)).stdout;
        let wrapped = finished(&mut scene.run_from(&format!(r#"exec env {setting} "$@""#), "", &show));
        assert_eq!((wrapped.status, &wrapped.stdout), (0, &direct), "{setting}");
        assert!(!seen.contains(&direct), "{setting} changed nothing");
        seen.push(direct);
    }
}

#[test]
fn the_app_gets_the_descriptors_that_we_got_and_none_of_ours() {
    let scene = Scene::new();
    let (script, show) = (r#"exec "$@" 7< service.sh"#, ["sh", "-c", "ls /proc/$$/fd; readlink /proc/$$/fd/7"]);
    let direct = finished(scene.command("bash").args(["-ec", script, "bash"]).args(show)).stdout;
    assert_says(&direct, "service.sh");
    assert_eq!(finished(&mut scene.run_from(script, "--listen 127.0.0.1:0 --state-dir state", &show)).stdout, direct);
}

#[test]
fn arguments_and_streams_pass_untouched_and_stdout_is_the_app_s_alone() {
    let app = ["sh", "-c", r#"cat; printf '[%s]' "$@"; pwd >&2"#, "sh", "--push", "", "a b", "--", "-h"];
    let scene = Scene::new();
    let ended = finished(&mut scene.run_from(r#"printf 'in\0put' | "$@" $'\xff'"#, "", &app));
    assert_eq!(ended.stdout, "in\0put[--push][][a b][--][-h][\u{fffd}]");
    assert_says(&ended.stderr, scene.path("").canonicalize().unwrap().to_str().unwrap());
}

#[test]
fn a_script_s_background_job_does_not_begin_a_shutdown_on_the_sigint_that_it_ignores() {
    let scene = Scene::new();
    let script = r#"exec env --ignore-signal=INT "$@""#;
    let mut run = ready(&mut scene.run_from(script, "--report report.json", LISTENER));
    run.signal(Signal::SIGINT);
    dismiss(run.pid());
    assert_says(&run.wait().stderr, "the app ended without a shutdown");
}

#[test]
fn by_default_it_is_one_thread_that_opens_no_socket_never_wakes_and_leaves_no_journal() {
    let scene = Scene::new();
    let mut run = ready(&mut scene.run("", SERVICE));
    let (journal, process) = (run.wait_for("journal at "), Process::new(run.pid().as_raw()).unwrap());
    run.wait_for("no hub");
    let wakes = || process.status().unwrap().voluntary_ctxt_switches;
    eventually("a second without a wake-up", || {
        let before = wakes();
        std::thread::sleep(std::time::Duration::from_secs(1));
        (wakes() == before).then_some(())
    });
    assert_eq!(process.stat().unwrap().num_threads, 1);
    let mut targets = process.fd().unwrap().map(|descriptor| descriptor.unwrap().target);
    assert!(!targets.any(|target| matches!(target, procfs::process::FDTarget::Socket(_))));
    assert_eq!(run.terminate().status, 0);
    assert!(!std::fs::exists(journal).unwrap());
}
