//! The hub's pages. Links are relative, so that a hub works behind a path prefix.

mod index;
mod service;

pub use index::{Index, index};
use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
pub use service::service;

use super::search::Filter;
use crate::export::Report;
use crate::export::html::{page, report_on_hub};
use crate::export::text::{Inert, utc};

/// The page at `shutdowns/{id}`.
pub fn report(report: &Report) -> String {
    let links = html! {
        a href="../" { "All shutdowns" }
        a href={ "../" (Filter::of_service(&report.service).query()) } { "This service" }
        a href={ "../" (service_path(&report.service)) } { "Releases" }
        a href={ "../v1/shutdowns/" (report.id) } { "JSON" }
    };
    report_on_hub(report, links)
}

/// Says why there is nothing to show at `path`.
pub fn refusal(path: &str, title: &str, why: &str) -> String {
    let home = format!("./{}", "../".repeat(path.matches('/').count().saturating_sub(1)));
    let main = html! {
        section.empty {
            h2 { (title) }
            p.sentence { (Inert(why)) "." }
            p { a href=(home) { "Show all shutdowns" } }
        }
    };
    page(title, html! {}, html! {}, main)
}

fn service_path(service: &str) -> String {
    const KEPT: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    format!("services/{}", utf8_percent_encode(service, KEPT))
}

/// A Unix time, and how long before `now` it is.
fn when(time: f64, now: f64) -> Markup {
    let ago = match ((now - time) / 60.0) as usize {
        0 => "just now".to_owned(),
        minutes @ 1..120 => format!("{minutes} min ago"),
        minutes @ 120..2880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    };
    html! { (ago) " " small { (utc(time)) } }
}
