//! The findings, each with its stack and its fix.

use maud::{Markup, html};

use super::{class, folded};
use crate::export::text::{Inert, SHOWN_PER_CODE};
use crate::export::{Outcome, Report};
use crate::findings::Finding;
use crate::journal::Frame;
use crate::timeline::count;

/// Room for a finding's own sentences, and the start of an error that it quotes.
const SHOWN_CHARACTERS: usize = 420;

/// For a stack with none of the app's frames.
const SHOWN_LIBRARY_FRAMES: usize = 3;

pub(super) fn section(report: &Report) -> Markup {
    let findings: Vec<_> = report.findings.iter().enumerate().collect();
    let nothing_found = match report.outcome {
        Outcome::Running => "None so far. The shutdown has not ended.",
        Outcome::Unverified => "No fault was found, but one could be hidden.",
        Outcome::Deadline | Outcome::Killed | Outcome::Lost => "The shutdown did not finish, and no cause was seen.",
        Outcome::Clean | Outcome::Faulty => "No fault was found.",
    };
    html! {
        section #findings {
            h2 { "Findings" }
            @if findings.is_empty() { p.quiet { (nothing_found) } }
            @for group in findings.chunk_by(|(_, one), (_, next)| one.code == next.code) {
                @let (shown, rest) = group.split_at(group.len().min(SHOWN_PER_CODE));
                @for (position, finding) in shown { (card(*position, finding)) }
                @if let Some((_, first)) = rest.first() {
                    details {
                        summary { (rest.len()) " more " span.code { (first.code) } }
                        @for (position, finding) in rest { (card(*position, finding)) }
                    }
                }
            }
        }
    }
}

fn card(position: usize, finding: &Finding) -> Markup {
    html! {
        article.(class(finding.severity.into())) id={ "finding-" (position) } {
            h3 {
                span.badge { (finding.severity.as_str()) } " " span.code { (finding.code) } " "
                @match (&finding.component, finding.step) {
                    (Some(component), Some(step)) => a href={ "#step-" (step) } { (Inert(component)) },
                    (Some(component), None) => span { (Inert(component)) },
                    (None, _) => {},
                }
                @if let Some(instance) = &finding.instance { " " span.quiet { "instance " (Inert(instance)) } }
            }
            div.message { (folded(&finding.message, SHOWN_CHARACTERS)) }
            @if !finding.stack.is_empty() { (stack(&finding.stack)) }
            p.fix { b { "Fix" } " " span { (Inert(&finding.fix)) } }
        }
    }
}

/// The app's own frames. The whole stack is behind a fold.
fn stack(frames: &[Frame]) -> Markup {
    let mut shown: Vec<_> = frames.iter().filter(|frame| !frame.library).collect();
    if shown.is_empty() {
        shown.extend(frames.iter().take(SHOWN_LIBRARY_FRAMES));
    }
    html! {
        div.stack {
            @for frame in &shown { (line(frame)) }
            @if shown.len() < frames.len() {
                details {
                    summary { "With " (count(frames.len() - shown.len(), "library frame")) }
                    @for frame in frames { (line(frame)) }
                }
            }
        }
    }
}

fn line(frame: &Frame) -> Markup {
    html! {
        div.frame.quiet[frame.library] {
            b { (Inert(&frame.function)) }
            @if let Some(at) = &frame.at { " " (Inert(at)) }
        }
    }
}
