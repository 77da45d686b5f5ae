//! An embedded runner in a test whose clock is paused.

use std::future::pending;
use std::time::Duration;

use lastgasp::{Outcome, Phase, Runner};
use tokio::time::{Instant, sleep, timeout};

use super::{block, ms, outcome_of};

const HOUR: Duration = Duration::from_secs(3600);

#[tokio::test(start_paused = true)]
async fn timeouts_durations_and_the_drain_delay_follow_the_paused_clock() {
    let runner = Runner::builder().embedded().drain_delay(HOUR).deadline(100 * HOUR).start().unwrap();
    runner.step(Phase::WORKERS, "in time").timeout(5 * HOUR).dispose(|| sleep(4 * HOUR)).unwrap();
    runner.step(Phase::WORKERS, "too slow").timeout(5 * HOUR).dispose(|| sleep(6 * HOUR)).unwrap();
    runner.step(Phase::WORKERS, "deaf").timeout(HOUR).spawn(|_| pending::<()>()).unwrap();
    let jobs = runner.step(Phase::RESOURCES, "jobs").timeout(5 * HOUR).tracker().unwrap();
    jobs.spawn("job", sleep(8 * HOUR)).unwrap();

    let began = Instant::now();
    let summary = timeout(50 * HOUR, runner.shutdown()).await.expect("the clock must wait for the steps");
    let steps: Vec<_> = summary.steps().map(|step| (step.component, step.outcome.is_ok(), step.duration)).collect();
    assert_eq!(
        steps,
        [("deaf", false, HOUR), ("in time", true, 4 * HOUR), ("too slow", false, 5 * HOUR), ("jobs", true, 2 * HOUR)]
    );
    assert_eq!((summary.duration(), began.elapsed()), (8 * HOUR, 8 * HOUR));
}

#[tokio::test]
async fn the_deadline_and_a_scopes_timeout_pass_at_once_on_a_clock_that_is_paused_later() {
    let runner = Runner::builder().embedded().deadline(HOUR).start().unwrap();
    let plugin = runner.scope(Phase::WORKERS, "plugin").unwrap();
    plugin.set_timeout(HOUR);
    plugin.step("hangs").dispose(pending::<()>).unwrap();
    runner.step(Phase::RESOURCES, "hangs").dispose(pending::<()>).unwrap();
    tokio::time::pause();

    assert!(matches!(outcome_of(&plugin.stop().await, "plugin/hangs"), Outcome::TimedOut(_)));
    assert!(runner.shutdown().await.hit_deadline());
}

#[tokio::test(start_paused = true)]
async fn a_blocking_dispose_gets_its_timeout_in_real_time() {
    let runner = Runner::builder().embedded().deadline(100 * HOUR).start().unwrap();
    runner.step(Phase::WORKERS, "works").timeout(HOUR).dispose_blocking(|| std::thread::sleep(ms(50))).unwrap();
    runner.step(Phase::RESOURCES, "blocks").timeout(ms(300)).dispose_blocking(block).unwrap();

    let summary = runner.shutdown().await;
    assert_eq!(outcome_of(&summary, "works"), &Outcome::Ok);
    assert!(matches!(outcome_of(&summary, "blocks"), Outcome::Abandoned(_)), "{summary}");
}
