//! The page of one service, with its releases side by side.

use maud::{Markup, html};

use super::{service_path, when};
use crate::export::html::{outcome_badge, page};
use crate::export::text::Inert;
use crate::hub::releases::{Release, Releases};
use crate::hub::search::Filter;
use crate::timeline::{count, span};

const SHOWN_RELEASES: usize = 50;

/// The page at `services/{name}`, as of the Unix time `now`.
pub fn service(releases: &Releases, now: f64) -> String {
    let Releases { service, versions, suggested_grace_seconds, suggested_grace_reason } = releases;
    let shown = &versions[..versions.len().min(SHOWN_RELEASES)];
    let longest = shown.iter().map(|release| release.worst_seconds).fold(1e-6, f64::max);
    let main = html! {
        header.top { h1 { (Inert(service)) } }
        @if let (Some(seconds), Some(reason)) = (suggested_grace_seconds, suggested_grace_reason) {
            article.idle #grace { h3 { "Suggested grace period: " (seconds) " s" } p { (reason) } }
            h2 { "Releases, newest first" }
            table.releases {
                thead { tr {
                    th { "Version" } th { "Last shutdown" } th.number { "Shutdowns" } th { "Outcomes" }
                    th.number { "Lost requests" } th.number { "Median" } th.number { "Worst" } th.time {}
                    th { "Slower than the release before" }
                } }
                tbody { @for release in shown { (row(service, release, longest, now)) } }
            }
            small.legend {
                "The solid bar is the median and the pale one the worst. Lost requests failed, were cut or went unanswered."
                @if versions.len() > shown.len() {
                    " The JSON has " (count(versions.len() - shown.len(), "older release")) "."
                }
            }
            @if versions.iter().all(|release| release.version.is_none()) {
                p.legend { "To tell releases apart, start the service with " code { "--service-version" } "." }
            }
        } @else {
            section.empty {
                h2 { "No shutdown of this service is stored" }
                p { "The hub has heard from it. Its releases show here once it has been stopped." }
            }
        }
    };
    let links = html! {
        a href="../" { "All shutdowns" }
        a href={ "../" (Filter::of_service(service).query()) } { "This service's shutdowns" }
        a href={ "../v1/" (service_path(service)) } { "JSON" }
    };
    page(&format!("Releases of {service}"), html! {}, links, main)
}

fn row(service: &str, release: &Release, longest: f64, now: f64) -> Markup {
    let link = |outcome: Option<&str>| {
        let outcome = outcome.map(str::to_owned);
        format!("../{}", Filter { version: release.version.clone(), outcome, ..Filter::of_service(service) }.query())
    };
    let width = |seconds: f64| format!("--from:0%;width:{:.2}%", seconds / longest * 100.0);
    html! {
        tr {
            td.version { a href=(link(None)) { (Inert(release.version.as_deref().unwrap_or("no version"))) } }
            td.when { (when(release.last_ended_at, now)) }
            td.number data-label="Shutdowns" { (release.shutdowns) }
            td.outcomes {
                @for (&outcome, number) in &release.outcomes {
                    a href=(link(Some(outcome.as_str()))) { (number) " " (outcome_badge(outcome, 0)) } " "
                }
            }
            td.number.bad.lost[release.lost_requests > 0] data-label="Lost requests" { (release.lost_requests) }
            td.number data-label="Median" { (span(release.median_seconds)) }
            td.number data-label="Worst" {
                a href={ "../shutdowns/" (release.worst_id) } { (span(release.worst_seconds)) }
            }
            td.time.idle {
                div.track {
                    i.ran.pale style=(width(release.worst_seconds)) {}
                    i.ran style=(width(release.median_seconds)) {}
                }
            }
            td.slower {
                @if let Some(slower) = &release.slower {
                    b { (Inert(&slower.component)) } " "
                    small {
                        @match slower.previous_median_seconds {
                            Some(before) => { "from " (span(before)) " to " },
                            None => "is new, and takes ",
                        }
                        (span(slower.median_seconds))
                    }
                }
            }
        }
    }
}
