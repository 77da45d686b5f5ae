//! `demo`, the first command that anybody runs.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use nix::sys::signal::Signal;
use tempfile::TempDir;

use crate::support::{Hub, Reply, Running, eventually, get, lastgasp};

/// A demo with a home and a temporary directory of its own.
struct Demo {
    process: Running,
    home: TempDir,
}

impl Demo {
    fn start(flags: &[&str]) -> Self {
        // A directory that others cannot enter is passed over by root.
        let home = tempfile::Builder::new().permissions(Permissions::from_mode(0o755)).tempdir().unwrap();
        let mut demo = lastgasp(&["demo", "--listen", "127.0.0.1:0"]);
        demo.args(flags).env("TMPDIR", home.path()).env("HOME", home.path()).env_remove("XDG_STATE_HOME");
        Self { process: Running::start(&mut demo), home }
    }

    fn interrupt_and_find_nothing_left(mut self) -> String {
        assert!(!files_under(self.home.path()).is_empty() && self.processes() > 0);
        self.process.signal(Signal::SIGINT);
        let ended = self.process.wait();
        assert_eq!(ended.status, 0);
        assert_eq!((files_under(self.home.path()), self.processes()), (Vec::new(), 0));
        ended.stdout
    }

    fn processes(&self) -> usize {
        let ours = |variables: std::collections::HashMap<_, std::ffi::OsString>| {
            variables.into_values().any(|value| value == self.home.path())
        };
        procfs::process::all_processes().unwrap().flatten().filter(|process| process.environ().is_ok_and(ours)).count()
    }
}

fn files_under(directory: &Path) -> Vec<PathBuf> {
    let paths = directory.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn assert_counts_the_four_shutdowns(url: &str) {
    let all_in = |metrics: &Reply| metrics.metric("lastgasp_shutdowns_total", &[r#"service_name="demo""#]) == 4.0;
    let metrics = eventually("four shutdowns", || get(url).filter(all_in));
    for (code, component) in
        [("slow-dispose", "job-queue"), ("dispose-timeout", "job-queue"), ("duplicate-hook", "database")]
    {
        let labels = [format!(r#"code="{code}""#), format!(r#"component="{component}""#)];
        assert_eq!(metrics.metric("lastgasp_findings_total", &[&labels[0], &labels[1]]), 1.0, "{code}");
    }
}

#[test]
fn it_prints_four_reports_and_serves_them_until_ctrl_c() {
    let demo = Demo::start(&[]);
    assert_counts_the_four_shutdowns(&demo.process.wait_for("Metrics: "));
    let page = get(&demo.process.wait_for("Reports: ")).unwrap().body;
    assert_eq!(page.matches(">demo</a>").count(), 4, "{page}");
    let reports = demo.process.wait_for("Reports: ");
    let twice = get(&format!("{reports}v1/shutdowns?code=duplicate-hook")).unwrap().json();
    let page = get(&format!("{reports}shutdowns/{}", twice["shutdowns"][0]["id"].as_str().unwrap())).unwrap().body;
    assert_eq!(page.matches("listens for SIGTERM").count(), 2, "{page}");

    let output = demo.interrupt_and_find_nothing_left();
    let reports: Vec<_> = output.split("\ndemo: ").skip(1).collect();
    let expected =
        [("clean", "3 steps)"), ("clean", "slow-dispose"), ("faulty", "dispose-timeout"), ("faulty", "duplicate-hook")];
    assert_eq!(reports.len(), expected.len(), "{output}");
    for (report, (outcome, words)) in reports.into_iter().zip(expected) {
        assert!(report.starts_with(outcome) && report.contains(words), "{report}");
    }
}

#[test]
fn ctrl_c_in_the_middle_leaves_no_file_or_process() {
    let demo = Demo::start(&[]);
    demo.process.wait_for("demo: clean");
    demo.interrupt_and_find_nothing_left();
}

#[test]
fn with_push_it_ends_once_a_hub_that_wants_a_token_has_the_shutdowns() {
    let hub = Hub::start_with(|hub| hub.env("LASTGASP_TOKEN", "a-token-for-the-demo"));
    let mut demo = lastgasp(&["demo", "--listen", "127.0.0.1:0", "--push", &hub.url]);
    let mut demo = Running::start(demo.env("LASTGASP_TOKEN", "a-token-for-the-demo"));
    assert_eq!(demo.wait().status, 0);
    assert_counts_the_four_shutdowns(&format!("{}/metrics", hub.url));
}

#[test]
fn a_hub_that_refuses_the_demo_is_reported() {
    let hub = Hub::start_with(|hub| hub.env("LASTGASP_TOKEN", "a-token-for-the-demo"));
    let mut demo = Demo::start(&["--push", &hub.url]);
    assert!(demo.process.wait_for("cannot deliver").contains("401"));
    assert_eq!((demo.process.wait().status, files_under(demo.home.path())), (2, Vec::new()));
}
