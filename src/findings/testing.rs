//! Short journals for the rules' tests.

use super::Finding;
use crate::journal::Journal;
use crate::timeline::Timeline;

/// The findings of a journal whose lines read `SECONDS EVENT "field":value,...`.
pub(super) fn findings(lines: &[&str]) -> Vec<Finding> {
    let expand = |line: &&str| {
        let mut parts = line.splitn(3, ' ');
        let (t, event) = (1_798_884_000.0 + parts.next().unwrap().parse::<f64>().unwrap(), parts.next().unwrap());
        let fields = parts.next().map(|fields| format!(",{fields}")).unwrap_or_default();
        format!("{{\"t\":{t},\"event\":\"{event}\"{fields}}}\n")
    };
    let journal = Journal::parse(lines.iter().map(expand).collect::<String>().as_bytes());
    assert_eq!(journal.first_problem, None);
    super::of(&Timeline::of(&journal.entries).expect("a shutdown"))
}

/// Each of those findings as `code` or `code:component`.
pub(super) fn found(lines: &[&str]) -> Vec<String> {
    let name = |finding: Finding| match finding.component {
        Some(component) => format!("{}:{component}", finding.code),
        None => finding.code.to_owned(),
    };
    findings(lines).into_iter().map(name).collect()
}

pub(super) const BEGIN: &str = r#"0 begin "v":1,"service":"api","signal":"SIGTERM""#;
pub(super) const EXIT: &str = r#"9 exit "code":0"#;
pub(super) const NOTHING: [&str; 0] = [];
