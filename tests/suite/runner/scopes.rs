//! Plugin trees and hot reload.

use std::future::pending;
use std::sync::Arc;

use lastgasp::{Error, Outcome, Phase};
use tokio::sync::oneshot;

use super::service::{Service, story_of};
use super::{Log, embedded, ms, outcome_of};

#[tokio::test]
async fn a_tree_stops_root_first_tells_listeners_before_each_dispose_and_drops_them_last() {
    struct Listener(Log);
    impl Drop for Listener {
        fn drop(&mut self) {
            self.0.push("listener dropped");
        }
    }
    let (runner, log) = (embedded().start().unwrap(), Log::default());
    let root = runner.scope(Phase::WORKERS, "root").unwrap();
    root.child("child").unwrap().step("b").dispose(log.dispose("b")).unwrap();
    root.step("a").dispose(log.dispose("a")).unwrap();
    let listener = Arc::new(Listener(log.clone()));
    root.on_dispose(move |name| listener.0.push(format!("told {name}"))).unwrap();

    assert_eq!(root.stop().await.steps().map(|step| step.component).collect::<Vec<_>>(), ["root/a", "root/child/b"]);
    assert_eq!(log.lines(), ["told root/a", "a", "told root/child/b", "b", "listener dropped"]);
    assert_eq!(root.stop().await.steps().count(), 2, "a later caller gets the same summary");
    assert!(matches!(root.child("late"), Err(Error::Disposed(disposed)) if disposed.component() == "root"));
    assert!(!runner.is_stopping());
}

#[tokio::test]
async fn a_listener_that_panics_fails_the_step_but_the_dispose_runs() {
    let (runner, log) = (embedded().start().unwrap(), Log::default());
    let scope = runner.scope(Phase::WORKERS, "plugin").unwrap();
    scope.on_dispose(|_| panic!("deaf")).unwrap();
    scope.step("a").dispose(log.dispose("a")).unwrap();

    assert_eq!(
        outcome_of(&scope.stop().await, "plugin/a"),
        &Outcome::Failed("a dispose listener panicked: deaf".into())
    );
    assert_eq!(log.lines(), ["a"]);
}

#[tokio::test]
async fn a_scopes_timeout_bounds_a_reload_and_spares_everything_outside() {
    let runner = embedded().start().unwrap();
    let plugin = runner.scope(Phase::WORKERS, "plugin").unwrap();
    plugin.set_timeout(ms(500));
    let hangs = plugin.step("hangs").dispose(pending::<()>).unwrap();
    plugin.child("child").unwrap().step("behind").dispose(async || {}).unwrap();
    let outside = runner.step(Phase::WORKERS, "outside").dispose(async || {}).unwrap();
    outside.uses(&hangs).unwrap();

    let (summary, why) = (plugin.stop().await, "the 500ms of scope plugin ran out".to_owned());
    assert_eq!(outcome_of(&summary, "plugin/hangs"), &Outcome::TimedOut(why.clone()));
    assert_eq!(outcome_of(&summary, "plugin/child/behind"), &Outcome::Skipped(why));
    assert!(outside.ensure_live().is_ok());
    assert_eq!(runner.shutdown().await.to_string().split(" in ").next(), Some("1 of 1 steps ok"));
}

#[tokio::test]
async fn a_shutdown_waits_for_a_reload_in_progress_and_records_it() {
    let journal = tempfile::NamedTempFile::new().unwrap();
    let runner = embedded().journal(journal.path()).start().unwrap();
    let ((started, has_started), (finish, may_finish)) = (oneshot::channel(), oneshot::channel::<()>());
    let plugin = runner.scope(Phase::WORKERS, "plugin").unwrap();
    plugin.step("slow").dispose(move || started.send(()).map(|()| may_finish).unwrap()).unwrap();
    runner.step(Phase::TRAFFIC, "http").dispose(async || {}).unwrap();
    runner.step(Phase::RESOURCES, "database").dispose(async || {}).unwrap();

    let reload = tokio::spawn(async move { plugin.stop().await });
    has_started.await.unwrap();
    let finish_later = async {
        while !story_of(journal.path()).contains(&"Ok http".to_owned()) {
            tokio::time::sleep(ms(1)).await;
        }
        finish.send(()).unwrap();
    };
    assert!(tokio::join!(runner.shutdown(), finish_later).0.is_clean() && reload.await.unwrap().is_clean());
    assert_eq!(
        story_of(journal.path()).join(", "),
        "begin, start plugin/slow, start http, Ok http, Ok plugin/slow, start database, Ok database, exit 0"
    );
}

#[test]
fn ten_thousand_reloads_leave_no_hooks_tasks_journal_or_memory_behind() {
    let mut service = Service::subject(&["current-thread", "reloads", "60000"]);
    let figures = |after| service.process.wait_for(after).split(' ').map(|figure| figure.parse().unwrap()).collect();
    let (early, late): (Vec<usize>, Vec<usize>) = (figures("after 100:"), figures("after 10000:"));

    assert_eq!(late[..3], [0, 0, early[2]], "hooks, tasks and journal bytes");
    // The smallest leak would be 320,000 bytes. The allocator's caches account for the slack.
    assert!(late[3] < early[3] + 100_000, "the heap grew from {} to {} bytes", early[3], late[3]);
    assert_eq!(service.process.terminate().status, 0);
    assert_eq!(service.story().iter().filter(|line| line.starts_with("start plugins/")).count(), 1);
}
