//! Timeouts, reserves and the deadline, inside one process.

use std::future::pending;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use lastgasp::{Outcome, Phase};

use super::{Log, block, embedded, ms, outcome_of};

#[tokio::test]
async fn an_overrunning_future_is_dropped_before_the_next_phase_starts() {
    let (runner, held) = (embedded().start().unwrap(), Arc::new(()));
    let holders = Arc::downgrade(&held);
    let hangs = async move || {
        let _held = held;
        pending::<()>().await;
    };
    runner.step(Phase::WORKERS, "hangs").timeout(ms(20)).dispose(hangs).unwrap();
    runner.step(Phase::RESOURCES, "later").dispose(async move || assert_eq!(holders.strong_count(), 0)).unwrap();

    let summary = runner.shutdown().await;
    assert_eq!(outcome_of(&summary, "hangs"), &Outcome::TimedOut("its 20ms ran out".into()));
    assert_eq!(outcome_of(&summary, "later"), &Outcome::Ok);
    assert_eq!(summary.exit_code(), ExitCode::SUCCESS);
}

#[tokio::test]
async fn a_step_that_blocks_in_a_poll_or_a_drop_is_abandoned_and_later_steps_can_still_use_the_runtime() {
    struct BlocksOnDrop;
    impl Drop for BlocksOnDrop {
        fn drop(&mut self) {
            block();
        }
    }
    let runner = embedded().start().unwrap();
    let step = |name| runner.step(Phase::WORKERS, name).timeout(ms(20));
    step("poll").dispose(async || block()).unwrap();
    step("thread").dispose_blocking(block).unwrap();
    let blocks_on_drop = async || {
        let _guard = BlocksOnDrop;
        pending::<()>().await;
    };
    step("drop").dispose(blocks_on_drop).unwrap();
    runner.step(Phase::RESOURCES, "later").dispose(|| tokio::time::sleep(ms(1))).unwrap();

    let summary = runner.shutdown().await;
    for name in ["poll", "thread", "drop"] {
        assert_eq!(outcome_of(&summary, name), &Outcome::Abandoned("its 20ms ran out".into()));
    }
    assert_eq!(outcome_of(&summary, "later"), &Outcome::Ok);
}

#[tokio::test]
async fn a_phase_that_runs_out_of_time_skips_what_it_has_not_started() {
    let runner = embedded().in_order(Phase::WORKERS).timeout(Phase::WORKERS, ms(500)).start().unwrap();
    let log = Log::default();
    runner.step(Phase::WORKERS, "hangs").dispose(pending::<()>).unwrap();
    let behind = runner.step(Phase::WORKERS, "behind").dispose(log.dispose("behind")).unwrap();
    runner.step(Phase::RESOURCES, "database").dispose(log.dispose("database")).unwrap();

    let (summary, why) = (runner.shutdown().await, "the 500ms of phase workers ran out".to_owned());
    assert_eq!(outcome_of(&summary, "hangs"), &Outcome::TimedOut(why.clone()));
    assert_eq!(behind.dispose().await, Outcome::Skipped(why));
    assert_eq!(log.lines(), ["database"]);
}

#[tokio::test]
async fn timeouts_that_add_up_to_more_than_the_deadline_cannot_starve_a_reserve() {
    let builder =
        embedded().deadline(ms(60_000)).reserve(Phase::WORKERS, ms(500)).reserve(Phase::RESOURCES, ms(59_000));
    let runner = builder.timeout(Phase::TRAFFIC, ms(48_000)).timeout(Phase::WORKERS, ms(30_000)).start().unwrap();
    runner.step(Phase::TRAFFIC, "plugins").dispose(pending::<()>).unwrap();
    runner.step(Phase::WORKERS, "tasks").dispose(pending::<()>).unwrap();
    runner.step(Phase::RESOURCES, "database").dispose(async || {}).unwrap();

    let summary = runner.shutdown().await;
    for (name, phase) in [("plugins", "traffic"), ("tasks", "workers")] {
        let why = format!("phase {phase} had to leave the rest of the deadline to later phases");
        assert_eq!(outcome_of(&summary, name), &Outcome::TimedOut(why));
    }
    assert_eq!(outcome_of(&summary, "database"), &Outcome::Ok);
    assert!(summary.duration() >= ms(1000));
}

#[tokio::test]
async fn with_no_settings_but_the_deadline_a_hung_worker_leaves_time_for_the_database() {
    let runner = embedded().deadline(ms(3000)).start().unwrap();
    runner.step(Phase::WORKERS, "hangs").dispose(pending::<()>).unwrap();
    runner.step(Phase::RESOURCES, "database").dispose(async || {}).unwrap();

    let summary = runner.shutdown().await;
    assert_eq!(outcome_of(&summary, "database"), &Outcome::Ok);
    assert!(!summary.hit_deadline() && summary.duration() >= ms(2400), "{summary}");
}

#[tokio::test]
async fn an_embedded_runner_returns_at_its_deadline() {
    let runner = embedded().deadline(ms(500)).deadline_status(7).in_order(Phase::RESOURCES).start().unwrap();
    runner.step(Phase::RESOURCES, "blocks").dispose(async || block()).unwrap();
    runner.step(Phase::RESOURCES, "behind").dispose(async || {}).unwrap();

    let (summary, why) = (runner.shutdown().await, "the deadline of 500ms passed".to_owned());
    assert_eq!(outcome_of(&summary, "blocks"), &Outcome::Abandoned(why.clone()));
    assert_eq!(outcome_of(&summary, "behind"), &Outcome::Skipped(why));
    assert_eq!(summary.exit_code(), ExitCode::from(7));
}

#[tokio::test]
async fn the_drain_delay_holds_traffic_back_and_is_not_taken_from_the_deadline() {
    let runner = embedded().drain_delay(ms(1200)).deadline(ms(1000)).start().unwrap();
    let began = std::time::Instant::now();
    runner.step(Phase::TRAFFIC, "http").dispose(async move || assert!(began.elapsed() >= ms(1200))).unwrap();

    let summary = runner.shutdown().await;
    assert!(summary.is_clean(), "{summary}");
}

#[tokio::test]
async fn endless_limits_are_no_limits() {
    let runner = embedded().deadline(Duration::MAX).timeout(Phase::WORKERS, Duration::MAX).start().unwrap();
    runner.step(Phase::WORKERS, "a").timeout(Duration::MAX).dispose(tokio::task::yield_now).unwrap();
    runner.step(Phase::RESOURCES, "b").dispose(tokio::task::yield_now).unwrap();
    assert!(runner.shutdown().await.is_clean());
}
