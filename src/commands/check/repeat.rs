//! `--repeat`: picks the worst of several runs, and says how many were like it.

use crate::commands::output::Output;
use crate::export::{Repeats, Report};
use crate::findings::Severity;
use crate::timeline::list;

#[derive(Default)]
pub(super) struct Runs {
    /// The exit status and the codes of the findings of each run.
    verdicts: Vec<(u8, Vec<&'static str>)>,
    worst: Option<(Badness, usize, Report)>,
}

/// Compared field by field.
#[derive(PartialEq, PartialOrd)]
struct Badness {
    is_faulty: bool,
    is_unverified: bool,
    errors: usize,
    lost_requests: u64,
    findings: usize,
}

impl Runs {
    pub fn add(&mut self, report: Report, output: &Output) {
        let status = output.status(&report);
        self.verdicts.push((status, report.findings.iter().map(|finding| finding.code).collect()));
        let badness = Badness {
            is_faulty: status == 1,
            is_unverified: status != 0,
            errors: report.findings.iter().filter(|finding| finding.severity == Severity::Error).count(),
            lost_requests: report.requests.failed + report.requests.cut + report.requests.unanswered,
            findings: report.findings.len(),
        };
        if self.worst.as_ref().is_none_or(|(worst, ..)| badness > *worst) {
            self.worst = Some((badness, self.verdicts.len(), report));
        }
    }

    pub fn has_fault(&self) -> bool {
        self.worst.as_ref().is_some_and(|(worst, ..)| worst.is_faulty)
    }

    /// The worst run's report. None if there was no run.
    pub fn worst(mut self) -> Option<Report> {
        let (_, number, mut report) = self.worst.take()?;
        let runs = self.verdicts.len();
        if runs > 1 {
            let with_status = |wanted| self.verdicts.iter().filter(|(status, _)| *status == wanted).count();
            let repeats = Repeats { runs, faulty: with_status(1), unverified: with_status(2) };
            report.limits.notes.insert(0, self.in_words(repeats, number));
            report.repeats = Some(repeats);
        }
        Some(report)
    }

    fn in_words(&self, Repeats { runs, faulty, unverified }: Repeats, worst: usize) -> String {
        let mut words = format!("{faulty} of {runs} runs had a fault");
        if unverified > 0 {
            words += &format!(", and {unverified} could not be verified");
        }
        let mut codes = self.verdicts[worst - 1].1.clone();
        codes.dedup();
        if !codes.is_empty() {
            let runs_with = |code| self.verdicts.iter().filter(|(_, codes)| codes.contains(code)).count();
            let counts = list(codes.iter().map(|code| format!("{code} in {}", runs_with(code))));
            words += &format!(" ({counts})");
        }
        if faulty + unverified + codes.len() > 0 {
            words += &format!(". This is run {worst}, the worst");
        }
        words
    }
}
