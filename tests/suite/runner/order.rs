//! What runs, how often and in which order.

use std::sync::Arc;

use lastgasp::{Component, Dispose, Error, Outcome, Phase, Scope};
use tokio::sync::{Barrier, oneshot};

use super::{Log, embedded, ms, outcome_of};

#[tokio::test]
async fn phases_run_in_the_safe_order_with_the_users_own_in_place() {
    const PLUGINS: Phase = Phase::new("plugins");
    const AUDIT: Phase = Phase::new("audit");
    let runner = embedded().phase_before(Phase::TRAFFIC, PLUGINS).phase_after(Phase::TELEMETRY, AUDIT).start().unwrap();
    let log = Log::default();
    for phase in [AUDIT, Phase::RESOURCES, Phase::TRAFFIC, Phase::TELEMETRY, PLUGINS, Phase::READINESS, Phase::WORKERS]
    {
        runner.step(phase, phase.name()).dispose(log.dispose(phase.name())).unwrap();
    }

    assert!(runner.shutdown().await.is_clean());
    assert_eq!(log.lines(), ["readiness", "plugins", "traffic", "workers", "resources", "telemetry", "audit"]);
}

#[tokio::test]
async fn the_steps_of_a_phase_run_concurrently_whether_async_or_blocking() {
    let runner = embedded().start().unwrap();
    let (tasks, threads) = (Arc::new(Barrier::new(20)), Arc::new(std::sync::Barrier::new(40)));
    for _ in 0..20 {
        let (tasks, declared, undeclared) = (tasks.clone(), threads.clone(), threads.clone());
        runner.step(Phase::WORKERS, "async").dispose(async move || _ = tasks.wait().await).unwrap();
        runner.step(Phase::WORKERS, "blocking").dispose_blocking(move || _ = declared.wait()).unwrap();
        runner.step(Phase::WORKERS, "blocks anyway").dispose(async move || _ = undeclared.wait()).unwrap();
    }

    let summary = runner.shutdown().await;
    assert!(summary.is_clean(), "{summary}");
    assert_eq!(summary.steps().count(), 60);
}

#[tokio::test]
async fn an_order_that_cannot_be_kept_is_refused_at_registration() {
    let runner = embedded().in_order(Phase::WORKERS).start().unwrap();
    let add = |phase, name| runner.step(phase, name).dispose(async || {}).unwrap();
    let (first, second) = (add(Phase::WORKERS, "first"), add(Phase::WORKERS, "second"));
    let (a, b, c) = (add(Phase::RESOURCES, "a"), add(Phase::RESOURCES, "b"), add(Phase::RESOURCES, "c"));
    a.uses(&b).unwrap();
    b.uses(&c).unwrap();
    first.uses(&second).unwrap().uses(&c).unwrap();

    for (user, used) in [(&c, &a), (&a, &a), (&second, &first)] {
        assert!(matches!(user.uses(used), Err(Error::Cycle { .. })), "{user:?} uses {used:?}");
    }
    assert_eq!(
        a.uses(&first).unwrap_err().to_string(),
        "`a` (phase resources) cannot use `first`, which closes in the earlier phase workers"
    );
    let other = embedded().start().unwrap();
    let stranger = other.step(Phase::TELEMETRY, "stranger").dispose(async || {}).unwrap();
    assert!(matches!(a.uses(&stranger), Err(Error::OtherRunner(_))));
    assert!(runner.shutdown().await.is_clean());
}

#[test]
fn settings_that_make_no_sense_are_refused_by_name() {
    let error = |builder: lastgasp::Builder| builder.start().unwrap_err().to_string();
    assert!(error(embedded().timeout(Phase::new("plugns"), ms(1))).starts_with("there is no phase `plugns`"));
    assert_eq!(error(embedded().phase_after(Phase::TRAFFIC, Phase::WORKERS)), "there is a phase `workers` already");
    assert_eq!(
        error(embedded().deadline(ms(1000)).reserve(Phase::WORKERS, ms(400)).reserve(Phase::RESOURCES, ms(600))),
        "the phases reserve 1s, which leaves nothing of the deadline of 1s"
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn every_caller_waits_for_the_one_run_of_a_dispose() {
    let (runner, log) = (embedded().start().unwrap(), Log::default());
    let ((started, has_started), (finish, may_finish)) = (oneshot::channel(), oneshot::channel());
    let dispose = log.dispose("ran");
    let component = runner.step(Phase::RESOURCES, "pool").dispose(async move || {
        dispose().await;
        started.send(()).unwrap();
        may_finish.await.unwrap()
    });
    let component = component.unwrap();
    assert!(component.ensure_live().is_ok());

    let ask = |component: Component| tokio::spawn(async move { component.dispose().await });
    let callers: Vec<_> = (0..16).map(|_| ask(component.clone())).collect();
    has_started.await.unwrap();
    assert_eq!(component.ensure_live().unwrap_err().component(), "pool");
    runner.trigger();
    assert!(callers.iter().all(|caller| !caller.is_finished()));
    finish.send(Err::<(), _>("stuck")).unwrap();

    let failed = Outcome::Failed("stuck".into());
    for caller in callers {
        assert_eq!(caller.await.unwrap(), failed);
    }
    assert_eq!(outcome_of(&runner.shutdown().await, "pool"), &failed);
    assert_eq!(component.dispose().await, failed);
    assert_eq!(log.lines(), ["ran"]);
}

#[tokio::test]
async fn errors_keep_their_sources_and_lose_their_credentials() {
    #[derive(Debug, thiserror::Error)]
    #[error("cannot flush")]
    struct FlushError(#[source] std::io::Error);
    struct Pool;
    impl Dispose for Pool {
        type Output = Result<(), FlushError>;
        async fn dispose(&self) -> Self::Output {
            Err(FlushError(std::io::Error::other("postgres://app:hunter2@db is gone")))
        }
    }
    let runner = embedded().start().unwrap();
    runner.step(Phase::RESOURCES, "pool").own(Arc::new(Pool)).unwrap();
    runner.step(Phase::WORKERS, "task").spawn(async |_| assert_eq!(1 + 1, 3, "no sums")).unwrap();

    let summary = runner.shutdown().await;
    assert_eq!(outcome_of(&summary, "pool"), &Outcome::Failed("cannot flush: postgres://***@db is gone".into()));
    assert!(outcome_of(&summary, "task").to_string().contains("panicked: assertion"), "{summary}");
    assert_eq!(summary.exit_code(), std::process::ExitCode::SUCCESS);
}

#[tokio::test]
async fn a_step_may_join_a_later_phase_of_a_running_shutdown_but_not_a_begun_one() {
    struct AsksOnDrop(lastgasp::Runner);
    impl Dispose for AsksOnDrop {
        type Output = ();
        async fn dispose(&self) {}
    }
    impl Drop for AsksOnDrop {
        fn drop(&mut self) {
            assert!(self.0.is_stopping());
        }
    }
    let (runner, log) = (embedded().start().unwrap(), Log::default());
    let (inner, late) = (runner.clone(), log.dispose("late"));
    let registers = async move || {
        let refused = inner.step(Phase::WORKERS, "too late").own(AsksOnDrop(inner.clone()));
        assert!(matches!(refused, Err(Error::Disposed(_))));
        inner.step(Phase::RESOURCES, "late").dispose(late)
    };
    runner.step(Phase::WORKERS, "registers").dispose(registers).unwrap();

    assert!(runner.shutdown().await.is_clean());
    assert_eq!(log.lines(), ["late"]);
}

#[tokio::test]
async fn a_shutdown_that_begins_during_a_slow_start_up_still_gets_every_step() {
    let (runner, log) = (lastgasp::Runner::builder().embedded().start().unwrap(), Log::default());
    runner.trigger();
    runner.stopping().await;
    tokio::time::sleep(super::ms(1500)).await;
    runner.step(Phase::TRAFFIC, "http").dispose(log.dispose("http")).unwrap();

    assert!(runner.wait().await.is_clean());
    assert_eq!(log.lines(), ["http"]);
}

/// A step of a random plan. `path` has a rank for each level, and ranks that differ at the first fork give an order.
struct Planned {
    component: Component,
    path: Vec<Level>,
    error: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
struct Level {
    rank: (bool, usize),
    member: usize,
}

impl Planned {
    fn precedes(&self, other: &Self) -> bool {
        let fork = self.path.iter().zip(&other.path).find(|(ours, theirs)| ours != theirs);
        fork.is_some_and(|(ours, theirs)| ours.rank < theirs.rank)
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn random_plans_keep_their_order_run_each_dispose_once_and_report_every_error() {
    const PHASES: [Phase; 3] = [Phase::TRAFFIC, Phase::WORKERS, Phase::RESOURCES];
    let (mut accepted, mut refused) = (0, 0);
    for seed in 0..150 {
        let (mut random, log) = (fastrand::Rng::with_seed(seed), Log::default());
        let in_order = PHASES.map(|_| random.u8(..3) == 0);
        let ordered = PHASES.iter().zip(in_order).filter(|(_, in_order)| *in_order);
        let runner = ordered.fold(embedded(), |builder, (&phase, _)| builder.in_order(phase)).start().unwrap();

        let phase = |index| (None::<Scope>, vec![Level { rank: (false, index), member: index }]);
        let (mut groups, mut steps): (Vec<_>, Vec<Planned>) = ((0..3).map(phase).collect(), Vec::new());
        for member in 0..random.usize(1..30) {
            let (scope, mut path) = groups[random.usize(..groups.len())].clone();
            let (phase, name, is_scope) = (path[0].member, member.to_string(), random.u8(..4) == 0);
            let rank = (is_scope && scope.is_some(), if in_order[phase] { member } else { 0 });
            path.push(Level { rank, member });
            if is_scope {
                let child = scope.map_or_else(|| runner.scope(PHASES[phase], &name), |scope| scope.child(&name));
                groups.push((Some(child.unwrap()), path));
                continue;
            }
            let (index, kind, log) = (steps.len(), random.u8(..12), log.clone());
            let step = scope.as_ref().map_or_else(|| runner.step(PHASES[phase], &name), |scope| scope.step(&name));
            let component = step.dispose(async move || {
                log.push(format!("start {index}"));
                match kind % 4 {
                    0 => tokio::task::yield_now().await,
                    1 => tokio::spawn(async {}).await.unwrap(),
                    2 => std::thread::sleep(ms(u64::from(kind / 4))),
                    _ => {}
                }
                log.push(format!("end {index}"));
                match kind {
                    0 | 1 => std::panic::resume_unwind(Box::new(index.to_string())),
                    2 | 3 => Err(index.to_string()),
                    _ => Ok(()),
                }
            });
            let error = (kind < 4).then(|| format!("{}{index}", if kind < 2 { "panicked: " } else { "" }));
            steps.push(Planned { component: component.unwrap(), path, error });
        }

        // `before` is kept transitively closed, so a use is a cycle exactly when its opposite is in there.
        let all = || 0..steps.len();
        let mut before: Vec<Vec<bool>> = all().map(|a| all().map(|b| steps[a].precedes(&steps[b])).collect()).collect();
        for _ in 0..2 * steps.len() {
            let (user, used) = (random.usize(all()), random.usize(all()));
            let possible = user != used && !before[used][user];
            assert_eq!(steps[user].component.uses(&steps[used].component).is_ok(), possible, "seed {seed}");
            *(if possible { &mut accepted } else { &mut refused }) += 1;
            for (a, b) in all().flat_map(|a| all().map(move |b| (a, b))).filter(|_| possible) {
                before[a][b] |= (a == user || before[a][user]) && (b == used || before[used][b]);
            }
        }

        let (summary, lines) = (runner.shutdown().await, log.lines());
        assert_eq!((lines.len(), summary.steps().count()), (2 * steps.len(), steps.len()), "seed {seed}");
        let at = |what: &str, index: usize| lines.iter().position(|line| *line == format!("{what} {index}")).unwrap();
        for (a, step) in steps.iter().enumerate() {
            let expected = step.error.clone().map_or(Outcome::Ok, Outcome::Failed);
            assert_eq!(outcome_of(&summary, step.component.name()), &expected, "seed {seed}");
            for b in all().filter(|&b| before[a][b]) {
                assert!(at("end", a) < at("start", b), "seed {seed}: {a} must end before {b} starts in {lines:?}");
            }
        }
    }
    assert!(accepted > 500 && refused > 500, "{accepted} uses accepted and {refused} refused");
}
