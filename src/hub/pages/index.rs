//! A hub's list of recent shutdowns.

use std::collections::BTreeSet;
use std::sync::Arc;

use maud::{Markup, html};

use super::{service_path, when};
use crate::export::Outcome;
use crate::export::html::{class, outcome_badge, page};
use crate::export::text::Inert;
use crate::hub::search::{Filter, Found};
use crate::hub::store::{ListedFinding, Listing};
use crate::timeline::{count, span};

/// Root causes come first, so these are the ones to act on.
const SHOWN_FINDINGS: usize = 3;

/// With more, a service is chosen in the form first.
const LINKED_SERVICES: usize = 24;

/// One page of a hub's list.
#[derive(Debug)]
pub struct Index {
    pub found: Found,
    /// Every service that the hub knows.
    pub services: Vec<Arc<str>>,
    /// What was asked for.
    pub filter: Filter,
    /// The present, in Unix seconds.
    pub now: f64,
}

pub fn index(index: &Index) -> String {
    let Index { found, services, filter, now } = index;
    let outcomes: Vec<_> = Outcome::CLOSED.into_iter().chain([Outcome::Running]).map(Outcome::as_str).collect();
    let is_linked = |name: &&Arc<str>| match &filter.service {
        Some(chosen) => **chosen == ***name,
        None => services.len() <= LINKED_SERVICES,
    };
    let linked: Vec<_> = services.iter().filter(is_linked).collect();
    let main = html! {
        header.top {
            h1 { "Recent shutdowns" }
            form {
                (choice("service", services.iter().map(AsRef::as_ref), filter.service.as_deref()))
                (choice("outcome", outcomes, filter.outcome.as_deref()))
                (field("code", &filter.code)) (field("component", &filter.component))
                (field("version", &filter.version)) (field("instance", &filter.instance))
                button { "Filter" }
            }
        }
        @if found.shutdowns.is_empty() {
            section.empty { (nothing_to_list(index)) }
        } @else {
            table.shutdowns {
                thead { tr {
                    th { "Ended" } th { "Service" } th { "Instance" } th { "Outcome" } th.number { "Took" }
                    th { "Findings" }
                } }
                tbody { @for listing in &found.shutdowns { (row(listing, filter, *now)) } }
            }
        }
        p.paging {
            @if filter.before.is_some() { a href=(filter.at(None).query()) { "← Newest" } }
            @if found.older.is_some() { a rel="next" href=(filter.at(found.older).query()) { "Older →" } }
        }
        @if !linked.is_empty() {
            p.services #services {
                span.quiet { "Compare the releases of" }
                @for name in &linked { " " a href=(service_path(name)) { b { (Inert(name)) } } }
            }
        }
    };
    let links = html! {
        @if *filter != Filter::default() { a href="./" { "All shutdowns" } }
        @match linked[..] {
            [] => {},
            [only] => a href=(service_path(only)) { "Releases" },
            _ => a href="#services" { "Releases" },
        }
        a href={ "v1/shutdowns" (filter.query()) } { "JSON" }
    };
    let title = filter.service.as_ref().map_or("Shutdowns".to_owned(), |service| format!("Shutdowns of {service}"));
    page(&title, html! {}, links, main)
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

fn field(name: &str, value: &Option<String>) -> Markup {
    html! { input name=(name) aria-label=(name) placeholder=(name) value=[value.as_deref().map(Inert)]; }
}

fn row(listing: &Listing, filter: &Filter, now: f64) -> Markup {
    let link = format!("shutdowns/{}", listing.id);
    let (shown, hidden) = pick(&listing.findings, filter);
    let lost_requests = listing.requests.lost() as usize;
    html! {
        tr {
            td.when { @if let Some(ended) = listing.ended_at() { (when(ended, now)) } @else { "not yet" } }
            td.service {
                a href=(link) { (Inert(&listing.service)) }
                @if let Some(version) = &listing.version { " " small { (Inert(version)) } }
            }
            td.instance { @if let Some(instance) = &listing.instance { (Inert(instance)) } }
            td.outcome { (outcome_badge(listing.outcome, listing.findings.len())) }
            td.number { (span(listing.duration_seconds)) }
            td.faults {
                @for (position, finding) in shown {
                    @let anchor = if position < SHOWN_FINDINGS { String::new() } else { format!("#finding-{position}") };
                    div { (fault(finding, &format!("{link}{anchor}"))) }
                }
                @if hidden + listing.more_findings > 0 { small { "and " (hidden + listing.more_findings) " more" } }
                @if lost_requests > 0 { div.lost.bad { (count(lost_requests, "request")) " lost" } }
                @if let Some(counted) = &listing.counted_as {
                    small.corrected {
                        "Counted as " (counted.outcome.as_str())
                        @for (_, finding) in pick(&counted.findings, filter).0 { ", " (fault(finding, &link)) }
                        ". Late data corrected it."
                    }
                }
            }
        }
    }
}

/// The findings to show with their positions, those that the filter asks for first, and how many are left.
fn pick<'a>(findings: &'a [ListedFinding], filter: &Filter) -> (Vec<(usize, &'a ListedFinding)>, usize) {
    let mut shown: Vec<_> = findings.iter().enumerate().collect();
    shown.sort_by_key(|(_, finding)| !filter.names(finding));
    shown.truncate(SHOWN_FINDINGS);
    (shown, findings.len().saturating_sub(SHOWN_FINDINGS))
}

fn fault(finding: &ListedFinding, link: &str) -> Markup {
    html! {
        a.code.(class(finding.severity.into())) href=(link) { (finding.code) }
        @if let Some(component) = &finding.component { " " (Inert(component)) }
    }
}

fn nothing_to_list(Index { filter, services, .. }: &Index) -> Markup {
    let is_known = |service: &str| services.iter().any(|known| **known == *service);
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
            @match &filter.service {
                Some(service) if !is_known(service) => {
                    p { "This hub has not heard from " b { (Inert(service)) } ". It may report to another hub." }
                }
                _ => p { "Shutdowns are removed after 30 days, and the oldest also when the store is full." }
            }
            @if let Some(wider) = filter.service.as_deref().map(Filter::of_service).filter(|wider| wider != filter) {
                p { a href=(wider.query()) { "Show every outcome of this service" } }
            }
            p { a href="./" { "Show all shutdowns" } }
        }
    }
}
