//! The service that the demo stops. Its disposes only sleep; the signals, processes and clocks are real.

use std::error::Error;
use std::time::Duration;

use signal_hook::consts::SIGTERM;
use signal_hook::iterator::Signals;
use tokio::time::sleep;

use crate::journal::{self, End, Entry, Event, Key, Listener, Start, Writer};
use crate::{Phase, Runner};

/// How the service stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Scenario {
    /// A clean shutdown
    Clean,
    /// The job queue is slow
    Slow,
    /// The job queue hangs
    Hang,
    /// Two signal handlers both close the database
    Twice,
}

/// Prints a line when it is ready for SIGTERM, and then stops as `scenario` says.
pub fn serve_until_stopped(scenario: Scenario) -> Result<(), Box<dyn Error>> {
    let queue_millis = match scenario {
        Scenario::Clean => 120,
        Scenario::Slow => 1200,
        Scenario::Hang => 60_000,
        Scenario::Twice => return with_two_handlers(),
    };
    let runner = Runner::start()?;
    let steps = [
        (Phase::TRAFFIC, "http", 60, 2),
        (Phase::WORKERS, "job-queue", queue_millis, 2),
        (Phase::RESOURCES, "database", 40, 2),
    ];
    tokio::runtime::Builder::new_current_thread().enable_time().build()?.block_on(async {
        for (phase, name, millis, timeout) in steps {
            runner
                .step(phase, name)
                .timeout(Duration::from_secs(timeout))
                .dispose(move || sleep(Duration::from_millis(millis)))?;
        }
        println!("ready");
        runner.wait().await;
        Ok(())
    })
}

/// The runner makes this fault impossible, so these handlers write the journal themselves, as any language can.
fn with_two_handlers() -> Result<(), Box<dyn Error>> {
    let writer = &Writer::open(std::env::var(journal::PATH_VARIABLE)?.as_ref())?;
    let record = |event| writer.append(Entry::now(event));
    let step = move |owner: &Key, component: &str, millis| {
        record(Event::Start(Start {
            component: component.to_owned(),
            owner: Some(owner.clone()),
            ..Start::default()
        }))?;
        std::thread::sleep(Duration::from_millis(millis));
        record(Event::End(End { component: component.to_owned(), ..End::default() }))
    };
    let handlers = [("framework", vec![("database", 40)]), ("shutdown-library", vec![("http", 60), ("database", 40)])];
    std::thread::scope(|scope| {
        for (name, steps) in handlers {
            let (mut signals, owner) = (Signals::new([SIGTERM])?, Key::from(name));
            record(Event::Listener(Listener {
                owner: owner.clone(),
                signal: "SIGTERM".to_owned(),
                package: Some(name.to_owned()),
                ..Listener::default()
            }))?;
            scope.spawn(move || {
                signals.forever().next();
                steps.into_iter().try_for_each(|(component, millis)| step(&owner, component, millis))
            });
        }
        println!("ready");
        Ok(())
    })
}
