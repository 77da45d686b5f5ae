//! A report as a page, and the frame that the hub's other pages share. Each page is one file with no script.

mod findings;
mod report;
mod waterfall;
mod work;

use maud::{DOCTYPE, Markup, PreEscaped, html};
pub use report::{report, report_with_links};

use super::Outcome;
use super::rows::Tone;
use super::text::Inert;

const STYLE: &str = include_str!("style.css");

/// The frame of every page. `links` go beside our name.
pub fn page(title: &str, links: Markup, main: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (Inert(title)) " · lastgasp" }
                // Or the browser asks for /favicon.ico.
                link rel="icon" href="data:,";
                style { (PreEscaped(STYLE)) }
            }
            body {
                nav { b { "lastgasp" } (links) }
                main { (main) }
            }
        }
    };
    page.into_string()
}

pub fn outcome_badge(outcome: Outcome, findings: usize) -> Markup {
    html! { span.badge.(class(Tone::of_shutdown(outcome, findings))) { (outcome.as_str()) } }
}

pub fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "good",
        Tone::Idle => "idle",
        Tone::Risky => "risky",
        Tone::Bad => "bad",
    }
}
