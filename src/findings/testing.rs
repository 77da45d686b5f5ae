//! Short journals for the rules' tests.

use super::Finding;
use crate::journal::testing::journal;
use crate::timeline::Timeline;

/// The findings of a journal whose lines read `SECONDS EVENT "field":value,...`.
pub(super) fn findings(lines: &[&str]) -> Vec<Finding> {
    super::of(&Timeline::of(&journal(lines).entries).expect("a shutdown"))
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

// Process 7 is the app.
pub(super) const PROBE: &str = r#"-1 probe "pid":7"#;
pub(super) const LISTENER: &str = r#"-1 listener "pid":7,"owner":1,"signal":"SIGTERM","at":"app.js:9""#;
pub(super) const HEARD: &str = r#"0 heard "pid":7,"signal":"SIGTERM""#;
pub(super) const REQUEST: &str = r#"0 work "pid":7,"id":1,"kind":"request","component":"http","name":"GET /slow""#;
pub(super) const FULL: &str = r#"0 dropped "count":1"#;

// What a supervisor writes.
pub(super) const ASKED: &str = r#"-1 request "id":0,"name":"GET /slow""#;
pub(super) const CUT: &str = r#"0.01 request "id":0,"state":"cut""#;
pub(super) const SENT: &str = r#"0 sent "pid":7,"signal":"SIGTERM""#;
pub(super) const DEADLINE: &str = r#"3 deadline "seconds":3"#;
pub(super) const KILLED: &str = r#"3 exit "code":137,"signal":"SIGKILL","supervisor":true"#;
