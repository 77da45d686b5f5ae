//! A hub's list of recent shutdowns.

use std::collections::BTreeSet;
use std::sync::Arc;

use maud::{Markup, html};

use crate::export::Outcome;
use crate::export::html::{class, outcome_badge, page};
use crate::export::text::{Inert, utc};
use crate::hub::store::{Filter, Listing};
use crate::timeline::{count, span};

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
    let Index { shutdowns, older, services, filter, now } = index;
    let main = html! {
        header.top {
            h1 { "Recent shutdowns" }
            form {
                (choice("service", services.iter().map(AsRef::as_ref), filter.service.as_deref()))
                (choice("outcome", Outcome::CLOSED.map(Outcome::as_str), filter.outcome.as_deref()))
                button { "Filter" }
            }
        }
        @if shutdowns.is_empty() {
            section.empty { (nothing_to_list(index)) }
        } @else {
            table.shutdowns {
                thead { tr {
                    th { "Ended" } th { "Service" } th { "Instance" } th { "Outcome" } th.number { "Took" }
                    th { "Findings" }
                } }
                tbody { @for listing in shutdowns { (row(listing, *now)) } }
            }
        }
        p.paging {
            @if filter.before.is_some() { a href=(filter.at(None).query()) { "← Newest" } }
            @if older.is_some() { a rel="next" href=(filter.at(*older).query()) { "Older →" } }
        }
    };
    let links = html! { @if *filter != Filter::default() { a href="./" { "All shutdowns" } } };
    let title = filter.service.as_ref().map_or("Shutdowns".to_owned(), |service| format!("Shutdowns of {service}"));
    page(&title, links, main)
}

/// What was asked for is an option even if it is unknown, so that the form shows the filter in force.
fn choice<'a>(name: &str, known: impl IntoIterator<Item = &'a str>, chosen: Option<&'a str>) -> Markup {
    html! {
        select name=(name) aria-label=(name) {
            option value="" { "Any " (name) }
            @for value in known.into_iter().chain(chosen).collect::<BTreeSet<_>>() {
                option value=(Inert(value)) selected[chosen == Some(value)] { (Inert(value)) }
            }
        }
    }
}

fn row(listing: &Listing, now: f64) -> Markup {
    html! {
        tr {
            td.when { (ago(now - listing.received_at)) " " small { (utc(listing.received_at)) } }
            td.service {
                a href={ "shutdowns/" (listing.id) } { (Inert(&listing.service)) }
                @if let Some(version) = &listing.version { " " small { (Inert(version)) } }
            }
            td.instance { @if let Some(instance) = &listing.instance { (Inert(instance)) } }
            td.outcome { (outcome_badge(listing.outcome, listing.findings.len())) }
            td.number { (span(listing.duration_seconds)) }
            td.faults {
                @for finding in &listing.findings {
                    div {
                        a.code.(class(finding.severity.into())) href={ "shutdowns/" (listing.id) } { (finding.code) }
                        @if let Some(component) = &finding.component { " " (Inert(component)) }
                    }
                }
                @if listing.more_findings > 0 { small { "and " (listing.more_findings) " more" } }
            }
        }
    }
}

fn nothing_to_list(Index { filter, services, .. }: &Index) -> Markup {
    let unknown = |service: &&String| !services.iter().any(|known| **known == ***service);
    html! {
        @if *filter == Filter::default() {
            h2 { "No shutdown has been reported yet" }
            @if !services.is_empty() { p { "This hub has heard from " (count(services.len(), "service")) "." } }
            p { "Start a service like this, and its next shutdown shows here:" }
            pre { "lastgasp run --push HUB_URL -- node app.js" }
            p { "Or send four sample shutdowns now:" }
            pre { "lastgasp demo --push HUB_URL" }
            p { "HUB_URL is this page's address. If the hub has a token, set LASTGASP_TOKEN for both commands." }
        } @else {
            h2 { "No shutdown matches" }
            @if let Some(service) = filter.service.as_ref().filter(unknown) {
                p { "This hub has not heard from " b { (Inert(service)) } ". It may report to another hub." }
            } @else {
                p { "A shutdown is listed once it has ended. The oldest are removed when the store is full." }
            }
            @if let (Some(service), Some(_)) = (&filter.service, &filter.outcome) {
                p { a href=(Filter::of_service(service).query()) { "Show every outcome of this service" } }
            }
            p { a href="./" { "Show all shutdowns" } }
        }
    }
}

fn ago(seconds: f64) -> String {
    match (seconds / 60.0) as usize {
        0 => "just now".to_owned(),
        minutes @ 1..120 => format!("{minutes} min ago"),
        minutes @ 120..2880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}
