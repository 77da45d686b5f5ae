//! The hub's pages. Links are relative, so that a hub works behind a path prefix.

mod index;

pub use index::{Index, index};
use maud::html;

use super::store::Filter;
use crate::export::Report;
use crate::export::html::report_with_links;

/// The page at `shutdowns/{id}`.
pub fn report(report: &Report) -> String {
    let links = html! {
        a href="../" { "All shutdowns" }
        a href={ "../" (Filter::of_service(&report.service).query()) } { "This service" }
        a href={ "../v1/shutdowns/" (report.id) } { "JSON" }
    };
    report_with_links(report, links)
}
