//! Journals as another language would write them.

use std::io::Write;

use serde_json::{Value, json};
use tempfile::NamedTempFile;

/// A journal under construction. Times are seconds from the signal.
pub struct Sample(String);

impl Sample {
    /// A shutdown of `service` that has just begun, at 2027-01-02 10:00:00 UTC.
    pub fn of(service: &str) -> Self {
        Self::launched(json!({"service": service, "instance": "pod-7", "version": "2.14.0"}))
    }

    pub fn launched(launch: Value) -> Self {
        Self(String::new()).event(-60.0, "launch", launch).event(0.0, "begin", json!({"v": 1, "signal": "SIGTERM"}))
    }

    pub fn event(mut self, at: f64, event: &str, mut fields: Value) -> Self {
        (fields["t"], fields["event"]) = (json!(1_798_884_000.0 + at), json!(event));
        self.0 += &format!("{fields}\n");
        self
    }

    /// A step that ends well, unless that is past its timeout.
    pub fn step(self, component: &str, from: f64, to: f64, timeout: f64) -> Self {
        let started = self.event(from, "start", json!({"component": component, "timeout": timeout}));
        started.event(to, "end", json!({"component": component, "outcome": "ok"}))
    }

    /// The whole journal, ending in status 0.
    pub fn exit(self, at: f64) -> String {
        self.event(at, "exit", json!({"code": 0})).0
    }

    /// `count` steps of 1 ms. The one in the middle, `part-{count / 2}`, passes its timeout.
    pub fn crowded(count: usize) -> String {
        let step = |sample: Self, number: usize| {
            let (from, timeout) = (number as f64 * 0.001, if number == count / 2 { 0.0001 } else { 5.0 });
            sample.step(&format!("part-{number}"), from, from + 0.001, timeout)
        };
        (0..count).fold(Self::of("crowded"), step).exit(count as f64 * 0.001)
    }

    /// A shutdown with `text` in every place that takes a user's words.
    pub fn saying_everywhere(text: &str) -> String {
        let listener = json!({"owner": 1, "signal": text, "package": text, "at": text});
        let start = json!({"component": text, "hook": text, "at": text, "owner": 1, "id": 1});
        let journal = Self::launched(json!({"service": text, "instance": text, "version": text}))
            .event(0.0, "trace", json!({"trace_id": text, "span_id": text}))
            .event(0.0, "unobserved", json!({"what": text, "why": text}))
            .event(0.0, "start", start)
            .event(0.1, "end", json!({"id": 1, "outcome": "error", "error": text, "note": text}));
        let (launch, shutdown) = journal.0.split_once('\n').unwrap();
        Self(Self(format!("{launch}\n")).event(-1.0, "listener", listener).0 + shutdown).exit(0.2)
    }
}

/// A temporary file that holds `bytes`.
pub fn file_of(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}
