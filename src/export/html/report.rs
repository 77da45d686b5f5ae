//! The page of one shutdown: the verdict, then what to do, then the evidence.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::{findings, outcome_badge, page, waterfall, work};
use crate::export::text::{Inert, explain, limits, utc};
use crate::export::{Outcome, Report, ReportOwner};

/// A report as one self-contained file.
pub fn report(report: &Report) -> String {
    render(report, html! {}, html! {})
}

/// A report with `links` beside our name. It reloads itself until the shutdown has ended.
pub fn report_on_hub(report: &Report, links: Markup) -> String {
    render(report, html! { @if report.outcome == Outcome::Running { meta http-equiv="refresh" content="2"; } }, links)
}

fn render(report: &Report, head: Markup, links: Markup) -> String {
    let limits = limits(report);
    let main = html! {
        header.verdict {
            h1 { (Inert(&report.service)) }
            p { (outcome_badge(report.outcome, report.findings.len())) " " (explain(report)) }
        }
        (facts(report))
        (findings::section(report))
        (work::section(report))
        (waterfall::section(report))
        @if !report.owners.is_empty() { (owners(&report.owners)) }
        @if !limits.is_empty() {
            section #limits {
                h2 { "Limits of this report" }
                dl.pairs { @for (heading, sentence) in &limits { dt { (heading) } dd { (Inert(sentence)) } } }
            }
        }
    };
    page(&format!("{}: {}", report.service, report.outcome.as_str()), head, links, main)
}

fn facts(report: &Report) -> Markup {
    let facts = [
        ("Instance", &report.instance),
        ("Version", &report.version),
        ("Began", &Some(utc(report.began_at))),
        ("Signal", &report.signal),
        ("Exit status", &report.exit_code.map(|code| code.to_string())),
        ("Requests", &report.requests.in_words()),
        ("Trace id", &report.trace_id),
    ];
    html! {
        dl.facts {
            @for (name, value) in facts {
                @if let Some(value) = value { div { dt { (name) } dd { (Inert(value)) } } }
            }
        }
    }
}

/// One line for each listener, however many signals it takes.
fn owners(owners: &[ReportOwner]) -> Markup {
    let mut listeners = BTreeMap::<_, Vec<&str>>::new();
    for ReportOwner { signal, package, at, via } in owners {
        listeners.entry((package.as_ref(), via.as_ref().or(at.as_ref()))).or_default().push(signal);
    }
    html! {
        section #owners {
            h2 { "Signal listeners" }
            @for ((package, place), signals) in listeners {
                p {
                    b { (Inert(package.map_or("The app", String::as_str))) }
                    @if let Some(place) = place { " at " code { (Inert(place)) } }
                    span.quiet { " listens for " (Inert(&signals.join(", "))) }
                }
            }
        }
    }
}
