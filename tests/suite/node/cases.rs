//! The programs in tests/cases that come with a `case.json`.

use super::rehearsal::Rehearsal;
use crate::causes::Case;
use crate::support::repo;

#[test]
fn each_case_gives_the_findings_that_it_expects_and_no_false_alarm() {
    let mut cases_run = 0;
    for directory in std::fs::read_dir(repo("tests/cases")).unwrap().map(|entry| entry.unwrap().path()) {
        let Ok(text) = std::fs::read_to_string(directory.join("case.json")) else { continue };
        let case: Case = serde_json::from_str(&text).unwrap();
        let rehearsal = Rehearsal::without_ready(&case.command.join(" ")).in_directory(directory.to_str().unwrap());
        let rehearsal = rehearsal.ready(&case.ready).flags(&["--deadline", &case.deadline]);
        let verdict = case.requests.iter().fold(rehearsal, |rehearsal, request| rehearsal.request(request)).run();

        let mut found: Vec<_> =
            verdict.codes().into_iter().filter(|&code| !case.allow.iter().any(|allowed| allowed == code)).collect();
        let mut expected = case.expect.clone();
        found.sort_unstable();
        expected.sort_unstable();
        assert_eq!(found, expected, "{}: {verdict}", directory.display());
        verdict.mentions(&case.mentions.iter().map(String::as_str).collect::<Vec<_>>());
        cases_run += 1;
    }
    assert!(cases_run >= 16, "only {cases_run} cases were found");
}
