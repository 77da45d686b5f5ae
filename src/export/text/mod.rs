//! The report for a terminal. It carries colour codes, which the caller strips where there is no terminal.

mod waterfall;

use std::fmt::{self, Display, Formatter, Write};
use std::time::{Duration, UNIX_EPOCH};

use anstyle::{AnsiColor, Style};

use super::rows::Tone;
use super::{Outcome, Report};
use crate::findings::{Finding, Severity};
use crate::journal::Frame;
use crate::timeline::{count, span};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

const TIE: &str = "\u{a0}";
const WIDTH: usize = 100;

/// Further findings of one code are listed by component alone.
pub(super) const SHOWN_PER_CODE: usize = 3;
const SHOWN_FRAMES: usize = 6;
const NAMED_PER_CODE: usize = 8;

/// The whole report: the verdict, a waterfall of the steps, then each finding with its fix.
pub struct Full<'a>(pub &'a Report);

/// The verdict and the findings, one line each, for a service's log.
pub struct Summary<'a>(pub &'a Report);

/// A user's text, which must not move the cursor, start a line or turn the text around.
pub struct Inert<'a>(pub &'a str);

impl Display for Inert<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => write!(out, "{}", character.escape_unicode()),
            _ if character.is_control() => write!(out, "{}", character.escape_default()),
            _ => out.write_char(character),
        })
    }
}

impl Display for Full<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let report = self.0;
        verdict(out, report)?;
        let began = Some(utc(report.began_at));
        let facts = [("began", &began), ("instance", &report.instance), ("version", &report.version)];
        let known = facts.iter().filter_map(|(name, value)| Some(format!("{name} {}", Inert(value.as_ref()?))));
        writeln!(out, "{DIM}{}{DIM:#}", known.collect::<Vec<_>>().join(", "))?;
        if let Some(trace_id) = &report.trace_id {
            writeln!(out, "{DIM}trace {}{DIM:#}", Inert(trace_id))?;
        }
        waterfall::write(out, report)?;
        findings(out, report, "\n", |out, alike| {
            let Finding { severity, code, fix, .. } = &alike[0];
            let style = style((*severity).into()).bold();
            writeln!(out, "\n{style}{}{style:#} {BOLD}{code}{BOLD:#}", severity.as_str())?;
            let lead = if alike.len() > 1 { "  - " } else { "  " };
            for finding in alike {
                paragraph(out, lead, &finding.message)?;
                stack(out, &finding.stack)?;
            }
            paragraph(out, "  Fix: ", fix)
        })?;
        let limits = limits(report);
        if !limits.is_empty() {
            writeln!(out)?;
        }
        limits.iter().try_for_each(|(heading, sentence)| paragraph(out, &format!("{heading}: "), sentence))
    }
}

impl Display for Summary<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let report = self.0;
        write!(out, "lastgasp: ")?;
        verdict(out, report)?;
        findings(out, report, "lastgasp: ", |out, alike| {
            let Finding { severity, code, fix, .. } = &alike[0];
            let messages = alike.iter().map(|finding| finding.message.as_str()).collect::<Vec<_>>().join(" ");
            let (style, messages, fix) = (style((*severity).into()), Inert(&messages), Inert(fix));
            writeln!(out, "lastgasp: {style}{} {code}{style:#}: {messages} Fix: {fix}", severity.as_str())
        })?;
        report
            .limits
            .notes
            .iter()
            .chain(&unreadable(report))
            .try_for_each(|note| writeln!(out, "lastgasp: {}", Inert(note)))
    }
}

/// What the report cannot vouch for, as pairs of a heading and a sentence.
pub(super) fn limits(report: &Report) -> Vec<(&'static str, String)> {
    let kinds = [
        ("Not exercised", &report.limits.not_exercised[..]),
        ("Not observed", &report.limits.not_observed),
        ("Note", &report.limits.notes),
        ("Note", &Vec::from_iter(unreadable(report))),
    ];
    kinds
        .iter()
        .flat_map(|(heading, sentences)| sentences.iter().map(|sentence| (*heading, sentence.clone())))
        .collect()
}

fn unreadable(report: &Report) -> Option<String> {
    let lines = count(report.unreadable_lines, "line");
    Some(format!("{lines} of the journal could not be read ({})", report.first_unreadable.as_ref()?))
}

/// What an outcome means, to follow its name.
pub(super) fn explain(report: &Report) -> String {
    let took = span(report.duration_seconds);
    match report.outcome {
        Outcome::Clean | Outcome::Unverified | Outcome::Faulty => format!("shutdown in {took}"),
        Outcome::Deadline => format!("ended the shutdown after {took}"),
        Outcome::Killed => format!("{took} into the shutdown"),
        Outcome::Lost => format!("{took} into the shutdown: reports stopped, as when a pod is force-killed"),
        Outcome::Running => format!("its shutdown, {took} so far"),
    }
}

/// Unix seconds as `2027-01-02 10:00:00 UTC`.
pub fn utc(seconds: f64) -> String {
    let time = UNIX_EPOCH + Duration::from_secs(seconds as u64);
    humantime::format_rfc3339_seconds(time).to_string().replace('T', " ").replace('Z', " UTC")
}

fn verdict(out: &mut Formatter<'_>, report: &Report) -> fmt::Result {
    let style = style(Tone::of_shutdown(report.outcome, report.findings.len())).bold();
    let tally = |severity: Severity| {
        let found = report.findings.iter().filter(|finding| finding.severity == severity).count();
        (found > 0).then(|| count(found, severity.as_str()))
    };
    let details = [
        report.signal.as_deref().map(|signal| Inert(signal).to_string()),
        report.exit_code.map(|code| format!("exit {code}")),
        Some(count(report.steps.len(), "step")),
        report.requests.in_words(),
        tally(Severity::Error),
        tally(Severity::Warning),
    ];
    let (service, details) = (Inert(&report.service), details.into_iter().flatten().collect::<Vec<_>>().join(", "));
    writeln!(
        out,
        "{BOLD}{service}{BOLD:#}: {style}{}{style:#} {} ({details})",
        report.outcome.as_str(),
        explain(report)
    )
}

/// Writes the first findings of each code with `write`, those that share a fix together, and one line that starts with `prefix` for the rest.
fn findings(
    out: &mut Formatter<'_>,
    report: &Report,
    prefix: &str,
    write: impl Fn(&mut Formatter<'_>, &[Finding]) -> fmt::Result,
) -> fmt::Result {
    for group in report.findings.chunk_by(|one, next| one.code == next.code) {
        let (shown, rest) = group.split_at(group.len().min(SHOWN_PER_CODE));
        shown.chunk_by(|one, next| one.fix == next.fix).try_for_each(|alike| write(out, alike))?;
        if let Some(first) = rest.first() {
            let names: Vec<_> =
                rest.iter().take(NAMED_PER_CODE).filter_map(|finding| finding.component.as_deref()).collect();
            let ellipsis = if rest.len() > NAMED_PER_CODE { ", ..." } else { "" };
            writeln!(out, "{prefix}{} more {}: {}{ellipsis}", rest.len(), first.code, Inert(&names.join(", ")))?;
        }
    }
    Ok(())
}

/// The app's own frames, and how many others there are. A stack with none of the app's shows its innermost few.
fn stack(out: &mut Formatter<'_>, frames: &[Frame]) -> fmt::Result {
    let has_own = frames.iter().any(|frame| !frame.library);
    let shown: Vec<_> = frames.iter().filter(|frame| !frame.library || !has_own).take(SHOWN_FRAMES).collect();
    for Frame { function, at, .. } in &shown {
        let parts = [function.as_str(), at.as_deref().unwrap_or_default()];
        writeln!(out, "{DIM}      at {}{DIM:#}", Inert(parts.join(" ").trim()))?;
    }
    match frames.len() - shown.len() {
        0 => Ok(()),
        folded => {
            writeln!(out, "{DIM}      and {}; --format json or html has them all{DIM:#}", count(folded, "more frame"))
        }
    }
}

fn paragraph(out: &mut Formatter<'_>, lead: &str, text: &str) -> fmt::Result {
    let indent = " ".repeat(lead.len());
    let options = textwrap::Options::new(WIDTH).initial_indent(lead).subsequent_indent(&indent);
    // A path or package name stays whole, so that it can be copied and searched for.
    let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation).break_words(false);
    // An error may have several lines. They are indented, so none can pass for one of ours.
    let text = text.lines().map(|line| Inert(line).to_string()).collect::<Vec<_>>().join("\n");
    // A figure and its unit stay on one line.
    let tied = [" ms ", " ms,", " ms.", " s ", " s,", " s."]
        .iter()
        .fold(text, |text, unit| text.replace(unit, &unit.replacen(' ', TIE, 1)));
    writeln!(out, "{}", textwrap::fill(&tied, options).replace(TIE, " "))
}

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Good => AnsiColor::Green.on_default(),
        Tone::Idle => DIM,
        Tone::Risky => AnsiColor::Yellow.on_default(),
        Tone::Bad => AnsiColor::Red.on_default(),
    }
}
