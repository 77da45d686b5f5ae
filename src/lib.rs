//! Runs a service's shutdown in order, times every dispose, and says what went wrong.
//!
//! ```no_run
//! use axum::{Router, routing::get};
//! use lastgasp::{Phase, Runner, Summary};
//! # struct Pool;
//! # impl Pool { async fn close(&self) {} }
//! # async fn connect() -> std::io::Result<Pool> { Ok(Pool) }
//!
//! #[tokio::main]
//! async fn main() -> Summary {
//!     Runner::run(async |runner| {
//!         let pool = connect().await?;
//!         runner.step(Phase::RESOURCES, "database").dispose(async move || pool.close().await)?;
//!
//!         let app = Router::new().route("/", get("hello")).route_service("/health", runner.readiness());
//!         runner.serve(tokio::net::TcpListener::bind("127.0.0.1:3000").await?, app)?;
//!         Ok(())
//!     })
//!     .await
//! }
//! ```
//!
//! On SIGTERM or SIGINT this turns readiness off, finishes the requests in flight, closes the database and exits 0.
//! If anything hangs, the process still ends after 10 s, and says which step was waiting, and where.
//!
//! # The parts
//!
//! | To | Use |
//! |---|---|
//! | start up, take the signals and wait for the shutdown | [`Runner::run`], [`Builder`] |
//! | close something | [`Step::dispose`], [`Step::dispose_blocking`], [`Step::own`] |
//! | supervise and stop a background task | [`Step::spawn`], [`Step::optional`] |
//! | fail the service | [`Runner::fail`] |
//! | wait for jobs in flight | [`Tracker`] |
//! | drain an HTTP server and its streams | [`Runner::serve`], [`Draining`] |
//! | order the steps | [`Phase`], [`Component::uses`], [`Builder::in_order`] |
//! | limit them | [`Step::timeout`], [`Builder::timeout`], [`Builder::reserve`], [`Builder::deadline`] |
//! | stop a plugin tree, or reload a part of it | [`Scope`] |
//! | learn what happened | [`Summary`], [`Builder::on_step_end`], [`Runner::flush_telemetry`] |
//! | test all that | [`Builder::embedded`] |
//!
//! # Guarantees
//!
//! - Each dispose runs at most once. An error or a panic is recorded, and the other steps still run.
//! - A task or a start-up that fails stops the service with status 1. No failure is silent: it goes to `tracing`, or to
//!   stderr if no subscriber takes it.
//! - The signals and the deadline have threads of their own. They hold when a dispose blocks its thread, the whole
//!   runtime or stderr, and when the runtime hangs on drop.
//! - A journal on a full or hung disk, or a hub that is down, neither stops the service nor changes its exit status.
//!
//! # Evidence
//!
//! With `LASTGASP_JOURNAL` set, the runner writes each step to that file, and `lastgasp report` explains it. With
//! `LASTGASP_PUSH` set, it sends the same to a hub, which outlives the process and serves Prometheus.
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `otel` | `Runner::flush_traces`, which joins the app's own `tracing-opentelemetry` trace |
//! | `tls` | HTTPS to the hub |
//! | `cli` (default) | both, and the `lastgasp` binary. A service wants `default-features = false` |

// The commands use more of the shared modules than the library does, and some of them need Linux.
#![cfg_attr(not(all(feature = "cli", target_os = "linux")), allow(dead_code, unused_imports))]

#[cfg(feature = "cli")]
mod commands;
#[cfg(feature = "cli")]
mod console;
mod delivery;
mod export;
mod findings;
#[cfg(feature = "fuzzing")]
mod fuzzing;
#[cfg(feature = "cli")]
mod hub;
mod journal;
mod os;
mod runner;
mod runtimes;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod supervisor;
mod timeline;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use commands::main as command_line;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub use fuzzing::fuzz;
pub use runner::{
    App, BoxError, Builder, CancellationToken, Cause, Component, Disposal, Dispose, DisposeResult, Disposed, Draining,
    Error, InFlight, Outcome, Phase, Readiness, Runner, Scope, ServerSocket, Step, Summary, Tracker,
};
