//! Ordinary correct programs give no finding, and their clean-up is timed.

use super::service::{OLDEST_AND_NEWEST, SUPPORTED, Service, plain};

#[track_caller]
fn assert_clean(versions: &[&str], name: &str, steps: &[&str]) {
    for version in versions {
        Service::supervised(&[], &plain(version, name)).stop().is_clean().timed(steps);
    }
}

#[test]
fn statements_and_callbacks_are_timed_on_each_version() {
    assert_clean(&SUPPORTED, "exit_through_finally", &["exit_through_finally/store.flush", "Store.close"]);
    assert_clean(&SUPPORTED, "cancels_and_waits", &["poll/store.aclose"]);
}

#[test]
fn each_way_out_of_a_main_loop_is_clean() {
    for (name, step) in [
        ("loop_then_close", "loop_then_close/store.flush"),
        ("interrupt_by_exception", "interrupt_by_exception/store.close"),
        ("keyboard_interrupt", "keyboard_interrupt/store.close"),
        ("close_then_die_of_signal", "stop/store.close"),
    ] {
        assert_clean(&OLDEST_AND_NEWEST, name, &[step]);
    }
    assert_clean(&OLDEST_AND_NEWEST, "replaces_own_handler", &[]);
}

#[test]
fn watchdogs_daemons_and_children_that_are_stopped_are_no_fault() {
    assert_clean(&OLDEST_AND_NEWEST, "joined_workers", &["consume/store.flush", "consume/store.flush"]);
    for name in ["watchdogs", "executor_drains", "stops_its_children"] {
        assert_clean(&OLDEST_AND_NEWEST, name, &[]);
    }
}

#[test]
fn cancelled_tasks_and_errors_that_the_app_handles_are_no_fault() {
    for name in ["leaves_tasks_to_run", "handles_its_errors", "cancels_everything", "abandons_its_timers"] {
        assert_clean(&OLDEST_AND_NEWEST, name, &[]);
    }
}

#[test]
fn declared_steps_nest_and_one_before_the_signal_is_left_out() {
    let verdict = Service::supervised(&[], &plain("3.9", "declares_steps")).stop();
    let steps = verdict.is_clean().report["steps"].as_array().unwrap();
    let components: Vec<_> = steps.iter().map(|step| step["component"].as_str().unwrap()).collect();
    assert_eq!(components, ["stores", "store", "store"]);
    assert_eq!(steps[2]["instance"], "users", "{verdict}");
    assert_eq!(steps[2]["parent"], 0, "{verdict}");
    assert_eq!(Service::bare(&plain("3.9", "declares_steps")).start().terminate().status, 0);
}

#[test]
fn a_displaced_handler_may_be_called_after_the_new_one_has_returned() {
    assert_clean(&SUPPORTED, "called_from_main_loop", &[]);
    assert_clean(&SUPPORTED, "called_from_timer", &[]);
    for version in SUPPORTED {
        for name in ["kept_and_never_called", "dropped_beside_a_thread"] {
            Service::supervised(&[], &plain(version, name)).stop().finds(&["multiple-owners"]);
        }
    }
}
