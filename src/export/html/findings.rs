//! The findings, each with its fix.

use maud::{Markup, html};

use super::class;
use crate::export::text::{Inert, SHOWN_PER_CODE};
use crate::findings::Finding;

pub(super) fn section(findings: &[Finding]) -> Markup {
    html! {
        section #findings {
            h2 { "Findings" }
            @if findings.is_empty() { p.quiet { "No fault was found." } }
            @for group in findings.chunk_by(|one, next| one.code == next.code) {
                @let (shown, rest) = group.split_at(group.len().min(SHOWN_PER_CODE));
                @for finding in shown { (card(finding)) }
                @if let Some(first) = rest.first() {
                    details {
                        summary { (rest.len()) " more " span.code { (first.code) } }
                        @for finding in rest { (card(finding)) }
                    }
                }
            }
        }
    }
}

fn card(Finding { code, severity, component, message, fix, step, .. }: &Finding) -> Markup {
    html! {
        article.(class((*severity).into())) {
            h3 {
                span.badge { (severity.as_str()) } " " span.code { (code) } " "
                @match (component, step) {
                    (Some(component), Some(step)) => a href={ "#step-" (step) } { (Inert(component)) },
                    (Some(component), None) => span { (Inert(component)) },
                    (None, _) => {},
                }
            }
            p { @for line in message.lines() { (Inert(line)) br; } }
            p.fix { b { "Fix" } " " span { (Inert(fix)) } }
        }
    }
}
