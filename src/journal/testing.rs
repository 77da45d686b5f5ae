//! Short journals for tests.

use super::Journal;

/// The bytes of a journal whose lines read `SECONDS EVENT "field":value,...`.
pub fn bytes(lines: &[&str]) -> Vec<u8> {
    let expand = |line: &&str| {
        let mut parts = line.splitn(3, ' ');
        let t = 1_798_884_000.0 + parts.next().unwrap().parse::<f64>().unwrap();
        let event = parts.next().unwrap();
        let fields = parts.next().map(|fields| format!(",{fields}")).unwrap_or_default();
        format!("{{\"t\":{t},\"event\":\"{event}\"{fields}}}\n")
    };
    lines.iter().map(expand).collect::<String>().into_bytes()
}

/// That journal, read.
pub fn journal(lines: &[&str]) -> Journal {
    let journal = Journal::parse(&bytes(lines));
    assert_eq!(journal.first_problem, None);
    journal
}
