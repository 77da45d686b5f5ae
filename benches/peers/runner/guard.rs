//! What it costs to count one job in and out.

use std::hint::black_box;
use std::time::Instant;

use lastgasp::{Phase, Runner};
use tokio_util::task::TaskTracker;

use crate::table::{row, side_by_side};

const JOBS: u32 = 1_000_000;

pub fn times() {
    let runner = Runner::builder().embedded().start().unwrap();
    let (ours, theirs) = (runner.step(Phase::WORKERS, "jobs").tracker().unwrap(), TaskTracker::new());
    for threads in [1, 2] {
        let figures = side_by_side(11, || time(threads, || ours.enter().unwrap()), || time(threads, || theirs.token()));
        row(&format!("An in-flight guard, threads: {threads}"), figures, "ns", "tokio-util TaskTracker", Some(1.0));
    }
}

fn time<Guard>(threads: usize, enter: impl Fn() -> Guard + Sync) -> f64 {
    let started = Instant::now();
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| (0..JOBS).for_each(|_| drop(black_box(enter()))));
        }
    });
    started.elapsed().as_secs_f64() * 1e9 / f64::from(JOBS)
}
