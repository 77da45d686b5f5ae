//! A limit of the probe hides no fault, and counts nothing that is gone.

use super::service::python;
use super::standalone::Installed;
use crate::support::Verdict;

fn crowd(name: &str) -> String {
    format!("{} crowds.py {name}", python("3.12"))
}

/// Without `run`, which gives up on a report that takes a busy machine too long.
fn stop(name: &str) -> Verdict {
    let installed = Installed::new();
    installed.service(&crowd(name)).start().terminate();
    installed.verdict()
}

#[test]
fn thousands_of_steps_are_all_kept() {
    let verdict = stop("steps_all_well");
    assert_eq!(verdict.report["outcome"], "clean", "{}", verdict.context);
    assert_eq!(verdict.steps().iter().filter(|step| *step == "worker").count(), 5001);
}

#[test]
fn a_step_that_overruns_after_thousands_is_found_also_in_a_full_journal() {
    for (name, is_full) in [("steps_then_overrun", false), ("full_journal_then_overrun", true)] {
        let verdict = stop(name);
        assert_eq!(verdict.report["dropped_events"] != 0, is_full, "{name}");
        assert_eq!(verdict.report["outcome"], "faulty", "{name}");
        verdict.names(&["database"]);
    }
}

#[test]
fn a_statement_that_fails_after_hundreds_is_a_step() {
    let verdict = stop("statements_then_failure");
    assert!(verdict.codes().contains(&"dispose-failed"), "{verdict}");
}

#[test]
fn a_skipped_callback_is_found_however_many_came_before_it() {
    stop("callbacks_come_and_go").finds(&["cleanup-skipped"]).names(&["release"]);
    stop("last_callback_is_skipped").finds(&["cleanup-skipped"]).names(&["Session.release"]);
    stop("every_callback_is_withdrawn").is_clean();
}

#[test]
fn a_lasting_child_is_noted_however_many_have_ended() {
    let installed = Installed::new();
    let mut service = installed.service(&crowd("children_come_and_go"));
    service.start().terminate();
    let spawned = installed.events("spawned");
    assert!(spawned.len() < 40 && spawned.iter().any(|child| child["function"] == "start_encoder"), "{spawned:?}");
}

#[test]
fn failed_requests_do_not_crowd_out_a_job_that_is_cut() {
    stop("requests_then_job").names(&["task invoice"]);
}

#[test]
fn tasks_that_are_too_many_to_follow_are_said_to_be() {
    let verdict = stop("tasks_everywhere");
    let unseen = verdict.is_clean().report["not_observed"].to_string();
    assert!(unseen.contains("more than 32") && unseen.contains("more than 128"), "{unseen}");
}
