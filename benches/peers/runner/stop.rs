//! From the trigger until the last component has stopped, with our journal on.

use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use lastgasp::{Phase, Runner};
use opentelemetry::trace::TracerProvider;
use opentelemetry_sdk::error::OTelSdkResult;
use opentelemetry_sdk::trace::{SdkTracerProvider, SpanData, SpanExporter};
use tokio_graceful_shutdown::{SubsystemBuilder, SubsystemHandle, Toplevel};
use tracing::Instrument;
use tracing_subscriber::layer::SubscriberExt;

use super::{RUNTIMES, child, faults, peak_heap};
use crate::table::{row, side_by_side};

const PEER: &str = "tokio-graceful-shutdown";

/// Lets every thread go to sleep before the trigger, as in a service that has been up for a while.
const REST: Duration = Duration::from_millis(10);

/// Three phases of sleeps, in milliseconds. In the second phase they run in order.
const SLEEPS: [(Phase, [u64; 3]); 3] =
    [(Phase::TRAFFIC, [50, 300, 120]), (Phase::WORKERS, [100, 150, 50]), (Phase::RESOURCES, [400, 10, 200])];
const CRITICAL_PATH: f64 = 1000.0;

static DISPOSED: AtomicUsize = AtomicUsize::new(0);

pub fn times() {
    for runtime in RUNTIMES {
        for (count, goal) in [("10", None), ("1000", Some(0.5)), ("10000", Some(0.5))] {
            for order in ["concurrent", "ordered"] {
                compare(31, [runtime, count, order, "instant", "time"], "ms", goal);
            }
        }
    }
    for kind in ["yielding", "traced"] {
        for order in ["concurrent", "ordered"] {
            compare(15, [RUNTIMES[0], "1000", order, kind, "time"], "ms", None);
        }
    }
}

pub fn memory() {
    for count in ["1000", "10000"] {
        for order in ["concurrent", "ordered"] {
            compare(3, [RUNTIMES[0], count, order, "instant", "peak heap"], "MiB", Some(0.25));
        }
    }
}

pub fn critical_path() {
    let figures = side_by_side(5, || measure("sleeps", &[]), || CRITICAL_PATH);
    row("Nine sleeping disposes in three phases", figures, "ms", "the critical path", Some(1.02));
}

fn compare(rounds: usize, case: [&str; 5], unit: &str, goal: Option<f64>) {
    let [runtime, count, order, kind, figure] = case;
    let figures = side_by_side(rounds, || measure("ours", &case), || measure("peer", &case));
    row(&format!("{count} {kind} disposes, {order}, {runtime}: {figure}"), figures, unit, PEER, goal);
}

fn measure(side: &str, case: &[&str]) -> f64 {
    let directory = tempfile::tempdir().unwrap();
    let output = child(&directory, &[&["sample", side], case].concat()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    if side == "ours" {
        let journal = directory.path().read_dir().unwrap().next().expect("a journal").unwrap().path();
        assert!(crate::support::events_in(&journal).len() > 2 * case[1].parse::<usize>().unwrap());
    }
    String::from_utf8_lossy(&output.stdout).trim().parse().unwrap()
}

#[derive(Clone, Copy)]
struct Case {
    count: usize,
    ordered: bool,
    yields: bool,
    traced: bool,
}

/// Takes one sample, in this process.
pub fn sample(arguments: &[&str]) -> f64 {
    let [side, runtime, count, order, kind, figure] = *arguments else {
        return faults::runtime(RUNTIMES[0]).block_on(sleeps()).as_secs_f64() * 1e3;
    };
    let (count, ordered) = (count.parse().unwrap(), order == "ordered");
    let case = Case { count, ordered, yields: kind == "yielding", traced: kind == "traced" };
    let (provider, runtime) = (case.traced.then(install_tracing), faults::runtime(runtime));
    if figure == "peak heap" {
        peak_heap::start();
    }
    let time =
        if side == "ours" { runtime.block_on(ours(case, provider)) } else { runtime.block_on(peer(case, provider)) };
    assert_eq!(DISPOSED.load(Relaxed), count);
    if figure == "peak heap" { peak_heap::bytes() as f64 / f64::from(1 << 20) } else { time.as_secs_f64() * 1e3 }
}

async fn dispose(case: Case) {
    if case.yields {
        tokio::task::yield_now().await;
    }
    DISPOSED.fetch_add(1, Relaxed);
}

async fn ours(case: Case, provider: Option<SdkTracerProvider>) -> Duration {
    let builder = if case.ordered { Runner::builder().in_order(Phase::WORKERS) } else { Runner::builder() };
    let runner = builder.start().unwrap();
    for index in 0..case.count {
        runner.step(Phase::WORKERS, format!("component-{index}")).dispose(move || dispose(case)).unwrap();
    }
    provider.into_iter().for_each(|provider| runner.flush_traces(provider).unwrap());
    time_shutdown(&runner).await
}

async fn sleeps() -> Duration {
    let runner = Runner::builder().in_order(Phase::WORKERS).start().unwrap();
    for (phase, sleeps) in SLEEPS {
        for sleep in sleeps.map(Duration::from_millis) {
            runner.step(phase, "sleep").dispose(move || tokio::time::sleep(sleep)).unwrap();
        }
    }
    time_shutdown(&runner).await
}

async fn time_shutdown(runner: &Runner) -> Duration {
    tokio::time::sleep(REST).await;
    let triggered = Instant::now();
    let summary = runner.shutdown().await;
    let time = triggered.elapsed();
    assert!(summary.is_clean());
    time
}

async fn peer(case: Case, provider: Option<SdkTracerProvider>) -> Duration {
    static WAITING: AtomicUsize = AtomicUsize::new(0);
    let component = async move |handle: &mut SubsystemHandle| {
        WAITING.fetch_add(1, Relaxed);
        handle.on_shutdown_requested().await;
        if case.traced {
            Box::pin(dispose(case).instrument(tracing::info_span!("dispose", component = handle.name()))).await;
        } else {
            dispose(case).await;
        }
        Ok::<_, Infallible>(())
    };
    let root = async move |handle: &mut SubsystemHandle| {
        let components = (0..case.count).map(|index| SubsystemBuilder::new(format!("component-{index}"), component));
        if !case.ordered {
            return components.for_each(|component| drop(handle.start(component)));
        }
        let started: Vec<_> = components.map(|component| handle.start(component.detached())).collect();
        handle.on_shutdown_requested().await;
        for component in started {
            component.initiate_shutdown();
            component.join().await.unwrap();
        }
    };
    let trigger = tokio_util::sync::CancellationToken::new();
    let toplevel = Toplevel::new_with_shutdown_token(root, trigger.clone());
    while WAITING.load(Relaxed) < case.count {
        tokio::time::sleep(REST).await;
    }
    tokio::time::sleep(REST).await;

    let triggered = Instant::now();
    trigger.cancel();
    toplevel.handle_shutdown_requests(Duration::from_secs(10)).await.unwrap();
    provider.inspect(|provider| provider.force_flush().unwrap());
    triggered.elapsed()
}

/// A live layer and batch processor, in front of an exporter that costs nothing.
fn install_tracing() -> SdkTracerProvider {
    #[derive(Debug)]
    struct Nowhere;
    impl SpanExporter for Nowhere {
        async fn export(&self, _: Vec<SpanData>) -> OTelSdkResult {
            Ok(())
        }
    }
    let provider = SdkTracerProvider::builder().with_batch_exporter(Nowhere).build();
    let layer = tracing_opentelemetry::layer().with_tracer(provider.tracer("bench"));
    let subscriber = tracing_subscriber::registry().with(layer).with(tracing::level_filters::LevelFilter::INFO);
    tracing::subscriber::set_global_default(subscriber).unwrap();
    provider
}
