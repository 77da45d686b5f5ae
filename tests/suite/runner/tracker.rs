//! Draining jobs.

use std::future::pending;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use lastgasp::{Outcome, Phase};

use super::{embedded, ms, outcome_of};

#[tokio::test]
async fn a_drain_refuses_new_jobs_waits_for_the_rest_and_counts_them() {
    let runner = embedded().start().unwrap();
    let jobs = runner.step(Phase::WORKERS, "jobs").tracker().unwrap();
    drop(jobs.enter().unwrap());
    let job = |jobs: lastgasp::Tracker| async move {
        jobs.closed().await;
        jobs.enter().unwrap_err().to_string()
    };
    let running: Vec<_> = (0..56).map(|_| jobs.spawn("job", job(jobs.clone())).unwrap()).collect();

    let summary = runner.shutdown().await;
    let note = summary.steps().next().unwrap().note.unwrap();
    assert!(summary.is_clean() && note.starts_with("56 of 56 in ") && note.ends_with(" ms; 56 refused"), "{summary:?}");
    for job in running {
        assert_eq!(job.await.unwrap().unwrap(), "`jobs` is disposed and takes no new work");
    }
}

#[tokio::test]
async fn a_drain_that_runs_out_of_time_names_and_cuts_the_jobs_left() {
    let runner = embedded().start().unwrap();
    let jobs = runner.step(Phase::WORKERS, "jobs").timeout(ms(500)).tracker().unwrap();
    jobs.spawn("quick", jobs.closed()).unwrap();
    let stuck = jobs.spawn("sync https://app:hunter2@crm", pending::<()>()).unwrap();
    let _guards = (jobs.enter_named("invoice 17").unwrap(), jobs.enter().unwrap());

    let summary = runner.shutdown().await;
    let Outcome::TimedOut(why) = outcome_of(&summary, "jobs") else { panic!("{summary}") };
    assert!(why.starts_with("its 500ms ran out: 1 of 4 in "), "{why}");
    assert!(why.ends_with("left: sync https://***@crm, invoice 17, 1 more"), "{why}");
    assert_eq!(stuck.await.unwrap(), None);
}

#[tokio::test]
async fn no_job_that_was_let_in_outlives_the_drain() {
    for _ in 0..50 {
        let (runner, working) = (embedded().start().unwrap(), Arc::new(AtomicUsize::new(0)));
        let jobs = runner.step(Phase::WORKERS, "jobs").tracker().unwrap();
        let seen = working.clone();
        runner.step(Phase::RESOURCES, "database").dispose(async move || assert_eq!(seen.load(SeqCst), 0)).unwrap();
        let work = move || {
            while let Ok(_job) = jobs.enter() {
                working.fetch_add(1, SeqCst);
                std::thread::yield_now();
                working.fetch_sub(1, SeqCst);
            }
        };
        let threads = [std::thread::spawn(work.clone()), std::thread::spawn(work)];

        let summary = runner.shutdown().await;
        assert!(summary.is_clean(), "{summary}");
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    }
}
