//! A span for the shutdown and one for each dispose, in the app's own subscriber.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use tracing::dispatcher::{self, DefaultGuard};
use tracing::span::Entered;
use tracing::subscriber::NoSubscriber;
use tracing::{Dispatch, Level, Span, field, info_span, level_filters::LevelFilter};

use super::Outcome;
use super::engine::Cell;
use super::otel::Exported;
use crate::journal::Event;

/// A batch processor drops what does not fit its queue of 2,048. Further steps get no span here, and are rebuilt.
const MAX_EXPORTED_STEPS: usize = 1000;

pub(super) struct Spans {
    service: String,
    /// The subscriber that was the default where the runner started, if there was one by then.
    subscriber: Option<Dispatch>,
    root: OnceLock<RootSpan>,
    closing: Mutex<()>,
}

struct RootSpan {
    span: Mutex<Span>,
    exported: Exported,
    steps: AtomicUsize,
}

pub(super) struct StepSpan {
    span: Span,
    exported: Exported,
    /// A reload's span is in a trace of its own.
    in_shutdown: bool,
}

impl Spans {
    /// The subscriber that is the default here, if there is one yet.
    pub fn current_subscriber() -> Option<Dispatch> {
        dispatcher::get_default(|current| (!current.is::<NoSubscriber>()).then(|| current.clone()))
    }

    pub fn new(service: &str) -> Self {
        let subscriber = Self::current_subscriber();
        Self { service: service.to_owned(), subscriber, root: OnceLock::new(), closing: Mutex::new(()) }
    }

    /// Whether any subscriber could want a span. It calls none of them.
    pub fn are_wanted() -> bool {
        LevelFilter::current() >= Level::INFO
    }

    pub fn adopt_subscriber(&self) -> Option<DefaultGuard> {
        self.subscriber.as_ref().map(dispatcher::set_default)
    }

    /// Opens a step's span. The first one of a shutdown opens the root too, and gives its ids to `record`.
    pub fn open(&self, cell: &Cell, in_shutdown: bool, record: impl FnOnce(Event)) -> Option<StepSpan> {
        let root = in_shutdown.then(|| {
            self.root.get_or_init(|| {
                let span = info_span!(target: "lastgasp", parent: None, "shutdown", service = self.service);
                let exported = Exported::of(&span);
                exported.trace().map(Event::Trace).map(record);
                RootSpan { span: Mutex::new(span), exported, steps: AtomicUsize::new(0) }
            })
        });
        if root.is_some_and(|root| {
            root.steps.fetch_add(1, Relaxed) >= MAX_EXPORTED_STEPS && root.exported.trace().is_some()
        }) {
            return None;
        }
        let parent =
            root.map_or_else(Span::none, |root| root.span.lock().unwrap_or_else(PoisonError::into_inner).clone());
        let span = info_span!(
            target: "lastgasp",
            parent: &parent,
            "dispose",
            lastgasp.component = &*cell.name,
            lastgasp.outcome = field::Empty,
            otel.name = &*cell.name,
            otel.status_code = field::Empty,
            otel.status_description = field::Empty,
        );
        let exported = Exported::of(&span);
        (!span.is_disabled()).then_some(StepSpan { span, exported, in_shutdown })
    }

    /// Whether the shutdown is part of a trace that the app exports.
    pub fn are_exported(&self) -> bool {
        self.root.get().is_some_and(|root| root.exported.trace().is_some())
    }

    pub fn close_root(&self) {
        if let Some(root) = self.root.get() {
            root.exported.end(None);
            let span = std::mem::replace(&mut *root.span.lock().unwrap_or_else(PoisonError::into_inner), Span::none());
            drop(span);
        }
    }

    pub fn close_abandoned(&self, take: impl FnOnce() -> Vec<(Arc<StepSpan>, Arc<Cell>)>) {
        let _one_at_a_time = self.closing.lock().unwrap_or_else(PoisonError::into_inner);
        for (span, cell) in take() {
            cell.ended.get().inspect(|ended| span.close(&ended.outcome));
        }
    }
}

impl StepSpan {
    pub fn enter(&self) -> Entered<'_> {
        self.span.enter()
    }

    /// The exported span's id, in hexadecimal.
    pub fn id(&self) -> Option<String> {
        self.exported.trace().filter(|_| self.in_shutdown).map(|trace| trace.span_id)
    }

    /// Ends the exported span now: a task that the step left behind may keep the `tracing` span open for ever.
    pub fn close(&self, outcome: &Outcome) {
        let (label, error) = match outcome {
            Outcome::Ok => ("ok", None),
            Outcome::Failed(error) => ("error", Some(error)),
            Outcome::TimedOut(why) | Outcome::Abandoned(why) => ("timeout", Some(why)),
            Outcome::Skipped(why) => ("skipped", Some(why)),
        };
        self.span.record("lastgasp.outcome", label);
        if let Some(error) = error {
            self.span.record("otel.status_code", "ERROR").record("otel.status_description", error);
        }
        self.exported.end(error.map(String::as_str));
    }
}
