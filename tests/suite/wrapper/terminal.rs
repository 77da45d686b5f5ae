//! An interactive terminal, on a real pty.

use std::fs::File;
use std::io::Write;
use std::process::{Child, Stdio};

use libc::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGWINCH};
use nix::unistd::Pid;

use super::scene::*;
use crate::support::{LASTGASP, eventually};

const SHELL: &str = "bash --norc --noediting -i";

/// `script` holds the pty. `$RUN` is `lastgasp run` there.
struct Terminal {
    scene: Scene,
    script: Child,
    /// How much of the screen has been waited for.
    seen: usize,
}

impl Terminal {
    fn running(session_leader: &str) -> Self {
        let scene = Scene::new();
        std::os::unix::fs::symlink(LASTGASP, scene.path("lastgasp")).unwrap();
        let mut script = scene.command("script");
        script.args([
            "--quiet",
            "--return",
            "--echo=never",
            "--command",
            &format!("exec {session_leader}"),
            "/dev/null",
        ]);
        script.envs([("SHELL", "/bin/sh"), ("RUN", "./lastgasp run"), ("HISTFILE", ""), ("LC_ALL", "C")]);
        let script = script.stdin(Stdio::piped()).stdout(File::create(scene.path("screen")).unwrap()).spawn().unwrap();
        Self { scene, script, seen: 0 }
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        self.script.stdin.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
        self
    }

    fn screen(&self) -> String {
        self.scene.read("screen")
    }

    /// Waits for a new line that holds `text`, and gives the rest of it.
    #[track_caller]
    fn shows(&mut self, text: &str) -> String {
        eventually(text, || {
            let screen = self.screen();
            let (rest, later) = screen[self.seen..].split_once(text)?.1.split_once('\n')?;
            self.seen = screen.len() - later.len();
            Some(rest.trim().to_owned())
        })
    }

    /// Waits for the app, and gives its id and that of the `run` in front of it.
    fn app(&mut self) -> (Pid, Pid) {
        let app = self.shows("ready as ").parse().unwrap();
        (Pid::from_raw(app), Pid::from_raw(procfs::process::Process::new(app).unwrap().stat().unwrap().ppid))
    }

    fn status(&mut self) -> Option<i32> {
        eventually("the session to end", || self.script.try_wait().unwrap()).code()
    }

    fn hang_up(&mut self) {
        let _ = self.script.kill();
        let _ = self.script.wait();
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the screen\n{}", self.screen());
        }
        self.hang_up();
    }
}

fn until_stopped(processes: [Pid; 2]) {
    eventually("the job to stop", || (processes.map(state_of) == [Some('T'); 2]).then_some(()));
}

#[test]
fn each_signal_of_the_terminal_arrives_once() {
    let mut terminal = Terminal::running(
        // `script` would stop with `run` if that were its own child.
        "sh -c 'trap : INT QUIT; $RUN --drain-delay 1h --report report.json -- python3 listener.py; exit $?'",
    );
    let (app, run) = terminal.app();
    // The app takes each signal while `run` is stopped, so that a forwarded one could not merge with it.
    send(run, libc::SIGSTOP);
    eventually("run to stop", || state_of(run).filter(|&state| state == 'T'));
    terminal.press("\x03").shows("app got ");
    terminal.press("\x1c").shows("app got ");
    finished(terminal.scene.command("stty").args(["-F", &format!("/proc/{app}/fd/0"), "cols", "77"]));
    terminal.shows("app got ");
    send(run, SIGCONT);
    dismiss(run);
    assert_eq!(terminal.status(), Some(7));
    assert_eq!(heard(&terminal.screen(), "app"), [SIGINT, SIGQUIT, SIGWINCH, SIGCONT]);
    assert_eq!(terminal.scene.report()["exit_code"], 7);
}

#[test]
fn ctrl_z_gives_the_shell_its_terminal_back_and_fg_resumes_the_app() {
    let stops_itself = "trap 'kill -STOP $$' TSTP; ";
    for handler in ["", stops_itself] {
        let mut terminal = Terminal::running(SHELL);
        let app = format!("{handler}echo ready as $$; while :; do read line && echo read $line && exit 5; done");
        terminal.scene.write("app.sh", &app);
        let (app, run) = terminal.press("$RUN -- sh app.sh\n").app();
        for _ in 0..2 {
            terminal.press("\x1a").shows("Stopped");
            until_stopped([app, run]);
            terminal.press("fg\n");
            eventually("the job to go on", || ([app, run].map(state_of) == [Some('S'); 2]).then_some(()));
        }
        assert_eq!(terminal.press("hello\n").shows("read "), "hello");
        assert_eq!(terminal.press("echo status $?\n").shows("status "), "5");
    }
}

#[test]
fn a_background_job_that_reads_the_terminal_stops_until_fg() {
    let mut terminal = Terminal::running(SHELL);
    let (app, run) = terminal.press("$RUN -- sh -c 'echo ready as $$; read line; echo read $line' &\n").app();
    until_stopped([app, run]);
    terminal.press("until jobs | grep Stopped; do :; done\n").shows("Stopped");
    assert_eq!(terminal.press("fg\nhello\n").shows("read hel"), "lo");
}

#[test]
fn fg_continues_the_app_once() {
    let mut terminal = Terminal::running(SHELL);
    let (app, run) = terminal.press("$RUN -- python3 listener.py\n").app();
    terminal.press("\x1a").shows("app got ");
    send(app, libc::SIGSTOP);
    terminal.shows("Stopped");
    terminal.press("fg\n").shows("app got ");
    dismiss(run);
    terminal.shows("app done");
    assert_eq!(heard(&terminal.screen(), "app"), [libc::SIGTSTP, SIGCONT]);
}

#[test]
fn a_stop_signal_arrives_once_whether_the_shell_sends_it_to_the_job_or_to_us() {
    // Unlike SIGTERM, two real-time signals cannot merge into one.
    let signal = libc::SIGRTMIN();
    for target in ["%1", "$!"] {
        let mut terminal = Terminal::running(SHELL);
        let (_, run) = terminal.press(&format!("$RUN --stop-signal {signal} -- python3 listener.py &\n")).app();
        terminal.press(&format!("kill -{signal} {target}\n")).shows("app got ");
        dismiss(run);
        terminal.shows("app done");
        assert_eq!(heard(&terminal.screen(), "app"), [signal], "{target}");
    }
}

#[test]
fn ctrl_c_under_a_launcher_waits_for_the_app_and_is_no_fault() {
    let launcher = r#"fork or exec "python3", "listener.py"; wait"#;
    let mut terminal = Terminal::running(&format!("$RUN --report report.json -- perl -e '{launcher}'"));
    let (app, launcher) = terminal.app();
    terminal.press("\x03").shows("app got ");
    eventually("the launcher to die", || state_of(launcher).is_none().then_some(()));
    dismiss(app);
    assert_eq!(terminal.status(), Some(130));
    assert_eq!(heard(&terminal.screen(), "app"), [SIGINT]);
    assert!(!crate::support::codes(&terminal.scene.report()).contains(&"signal-not-forwarded"));
}

#[test]
fn a_shell_under_it_has_job_control_and_reads_the_terminal() {
    let mut terminal = Terminal::running(&format!("$RUN -- {SHELL}"));
    assert_says(&terminal.press("echo flags $-\n").shows("flags "), "m");
    terminal.press("sh -c 'echo ready as $$; exec sleep 120'\n").app();
    terminal.press("\x1a").shows("Stopped");
    assert_eq!(terminal.press("kill -9 %1; wait; exit 4\nexit 4\n").status(), Some(4));
}

#[test]
fn a_hang_up_reaches_the_app_once_when_we_lead_the_session() {
    let mut terminal = Terminal::running("$RUN -- sh -c 'echo ready as $$; exec python3 listener.py > heard'");
    let (_, run) = terminal.app();
    let shows = |scene: &Scene, text| {
        eventually(text, || std::fs::read_to_string(scene.path("heard")).ok().filter(|heard| heard.contains(text)))
    };
    shows(&terminal.scene, "ready");
    terminal.hang_up();
    shows(&terminal.scene, "got");
    dismiss(run);
    assert_eq!(heard(&shows(&terminal.scene, "done"), "app"), [SIGHUP, SIGCONT]);
}
