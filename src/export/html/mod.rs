//! A report as a page, and the frame that the hub's other pages share. Each page is one file with no script.

mod findings;
mod report;
mod waterfall;
mod work;

use maud::{DOCTYPE, Markup, PreEscaped, html};
pub use report::{report, report_on_hub};

use super::Outcome;
use super::rows::Tone;
use super::text::Inert;
use crate::timeline::span;

const STYLE: &str = include_str!("style.css");

const SHOWN_LINES: usize = 4;

/// The frame of every page. `head` is added to its head, and `links` go beside our name.
pub fn page(title: &str, head: Markup, links: Markup, main: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (Inert(title)) " · lastgasp" }
                // Or the browser asks for /favicon.ico.
                link rel="icon" href="data:,";
                (head)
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

/// The column headings of a table of bars, around a time axis of `extent` seconds.
fn waterfall_head([name, figure, result]: [&str; 3], extent: f64) -> Markup {
    html! {
        thead { tr {
            th.name { (name) }
            th.time { div.axis { span { "0" } span { (span(extent / 2.0)) } span { (span(extent)) } } }
            th.number { "Took" } th.number { (figure) } th.result { (result) }
        } }
    }
}

/// The lines of `text`. What is past `shown` characters or a few lines is behind a fold.
fn folded(text: &str, shown: usize) -> Markup {
    let lines = |text: &str| html! { @for line in text.lines() { div { (Inert(line)) } } };
    let after_lines = text.match_indices('\n').nth(SHOWN_LINES - 1).map(|(at, _)| at + 1);
    let after_characters =
        text.char_indices().nth(shown).map(|(at, _)| text[..at].rfind(' ').map_or(at, |space| space + 1));
    let cut = after_lines.into_iter().chain(after_characters).min().unwrap_or(text.len());
    let (start, rest) = text.split_at(cut);
    html! {
        (lines(start))
        @if !rest.is_empty() { details { summary { "Show the rest" } (lines(rest)) } }
    }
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
