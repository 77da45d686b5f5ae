//! The pages: one shutdown's report, and a hub's list of them. Each is one file with no script.

use std::sync::Arc;

use maud::{DOCTYPE, html};
use serde::{Deserialize, Serialize};

use super::text::Full;
use super::{Outcome, Report};

/// What a hub's list shows of one shutdown. A hub stores it as JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    /// The journal's id.
    pub id: String,
    /// The service's name.
    pub service: String,
    /// The host or pod.
    pub instance: Option<String>,
    /// The verdict.
    pub outcome: Outcome,
    /// From the signal to the exit.
    pub duration_seconds: f64,
    /// When the hub closed it, in Unix seconds.
    pub received_at: f64,
}

impl Listing {
    /// The listing of `report`.
    pub fn of(id: &str, report: &Report, received_at: f64) -> Self {
        let Report { service, instance, outcome, duration_seconds, .. } = report;
        Self {
            id: id.to_owned(),
            service: service.clone(),
            instance: instance.clone(),
            outcome: *outcome,
            duration_seconds: *duration_seconds,
            received_at,
        }
    }
}

/// Which shutdowns to list.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Only this service's.
    pub service: Option<String>,
    /// Only those with this outcome.
    pub outcome: Option<String>,
    /// Only those closed before the one with this number.
    pub before: Option<i64>,
}

impl Filter {
    /// Reads a URL's query.
    pub fn parse(query: &str) -> Self {
        let value = |wanted: &str| {
            let mut pairs = form_urlencoded::parse(query.as_bytes());
            pairs.find(|(name, value)| name == wanted && !value.is_empty()).map(|(_, value)| value.into_owned())
        };
        Self {
            service: value("service"),
            outcome: value("outcome"),
            before: value("before").and_then(|number| number.parse().ok()),
        }
    }
}

/// One page of a hub's list.
#[derive(Debug)]
pub struct Index {
    /// Newest first.
    pub shutdowns: Vec<Listing>,
    /// The [`Filter::before`] of the next page.
    pub older: Option<i64>,
    /// Every service that the hub knows.
    pub services: Vec<Arc<str>>,
    /// What was asked for.
    pub filter: Filter,
    /// The present, in Unix seconds.
    pub now: f64,
}

/// A hub's list.
pub fn index(index: &Index) -> String {
    html! { (DOCTYPE) ul { @for listing in &index.shutdowns { li { a href={ "shutdowns/" (listing.id) } { (listing.service) " " (listing.outcome.as_str()) } } } } }.into_string()
}

/// A report as one self-contained file.
pub fn report(report: &Report) -> String {
    html! { (DOCTYPE) meta charset="utf-8"; pre { (anstream::adapter::strip_str(&Full(report).to_string())) } }
        .into_string()
}

/// A report as a hub's page.
pub fn hub_report(shown: &Report) -> String {
    report(shown)
}
