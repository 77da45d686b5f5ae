//! What the app tells systemd, for which a socket of the test's stands in.

use std::os::unix::net::UnixDatagram;

use nix::sys::signal::Signal;
use nix::unistd::Pid;

use super::scene::*;
use crate::support::{PATIENCE, Running, children_of, eventually};

const NOTIFY: &str = r#"
import os, signal, socket, sys
def notify(text, descriptors=()):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.connect(os.environ["NOTIFY_SOCKET"].replace("@", "\0"))
        socket.send_fds(systemd, [text.encode()], descriptors)
signal.signal(signal.SIGTERM, lambda *_: sys.exit(5))
"#;

fn under_systemd(scene: &Scene, app: &str) -> (Running, impl Fn() -> String + use<>) {
    let systemd = UnixDatagram::bind(scene.path("notify")).unwrap();
    systemd.set_read_timeout(Some(PATIENCE)).unwrap();
    scene.write("app.py", &format!("{NOTIFY}{app}"));
    let mut run = scene.run("--no-probe --report report.json", &["python3", "app.py"]);
    let next_message = move || {
        let mut text = [0; 999];
        let length = systemd.recv(&mut text).unwrap();
        String::from_utf8_lossy(&text[..length]).into_owned()
    };
    (Running::start(run.env("NOTIFY_SOCKET", scene.path("notify"))), next_message)
}

#[test]
fn messages_arrive_without_the_claim_to_be_the_main_process() {
    let scene = Scene::new();
    let app = r#"notify(f"READY=1\nMAINPID={os.getpid()}\nSTATUS=up"); notify("FDSTORE=1", [0]); signal.pause()"#;
    let (mut run, next_message) = under_systemd(&scene, app);
    assert_eq!([next_message(), next_message()], ["READY=1\nSTATUS=up", "FDSTORE=1"]);
    assert_eq!(run.terminate().status, 5);
}

#[test]
fn a_successor_that_the_app_names_is_supervised_in_its_place() {
    let scene = Scene::new();
    let app = r#"
first = os.getpid()
if successor := os.fork():
    notify(f"MAINPID={successor}")
    sys.exit(0)
while os.path.exists(f"/proc/{first}"):
    os.sched_yield()
notify("READY=1")
signal.pause()"#;
    let (mut run, next_message) = under_systemd(&scene, app);
    assert_eq!(next_message(), "READY=1");
    assert_eq!(run.terminate().status, 5);
    assert_eq!(scene.report()["exit_code"], 5);
}

#[test]
fn the_app_gets_one_signal_whether_systemd_signals_every_process_or_only_us() {
    let scene = Scene::new();
    // Unlike SIGTERM, two real-time signals cannot merge into one.
    let signal = libc::SIGRTMIN();
    for signals_everyone in [true, false] {
        let flags = format!("--stop-signal {signal} --report report.json");
        let mut run = ready(&mut scene.run_from(r#"SYSTEMD_EXEC_PID=$$ exec "$@""#, &flags, LISTENER));
        let others = children_of(run.pid());
        // With `run` stopped, the test is as quick as systemd however busy the machine is.
        run.signal(Signal::SIGSTOP);
        send(run.pid(), signal);
        if signals_everyone {
            others.iter().for_each(|other| send(Pid::from_raw(other.pid), signal));
        }
        run.signal(Signal::SIGCONT);
        dismiss(run.pid());
        let heard = heard(&run.wait().stdout, "app");
        assert_eq!(heard.iter().filter(|&&number| number == signal).count(), 1, "{heard:?}");
        assert_eq!(scene.report()["notes"], serde_json::json!([]));
        eventually("no process left", || {
            others.iter().all(|other| state_of(Pid::from_raw(other.pid)).is_none()).then_some(())
        });
    }
}
