//! Code that is stuck, blocks or is cut is named by function and line, and code that only waits is not.

use super::rehearsal::{Rehearsal, nodes, programs};
use super::supervised::stopped;
use crate::causes::check_cases;
use crate::support::Verdict;

/// `function (awaits.js:N)`, for the line with this mark.
fn place(function: &str, mark: &str) -> String {
    let source = std::fs::read_to_string(programs().join("awaits.js")).unwrap();
    format!("{function} (awaits.js:{})", source.lines().position(|line| line.ends_with(mark)).unwrap() + 1)
}

fn rehearsal(node: &str, style: &str) -> Rehearsal {
    Rehearsal::of(&format!("{node} awaits.js {style}"))
}

#[track_caller]
fn is_stuck_in_flush(verdict: &Verdict, code: &str) {
    verdict.finds(&[code]).mentions(&[&place("Ledger.flush", "STUCK")]);
    let stack = &verdict.report["findings"][0]["stack"];
    assert_eq!([&stack[0]["function"], &stack[1]["function"]], ["Ledger.flush", "Ledger.close"], "{verdict}");
}

#[test]
fn reported_faults_are_named() {
    check_cases("node", &[]);
}

#[test]
fn an_await_that_never_settles_is_named_on_every_node() {
    for (node, style) in nodes().iter().zip(["stuck-listener", "stuck-step", "stuck-since-before"]) {
        is_stuck_in_flush(&rehearsal(node, style).flags(&["--deadline", "2s"]).run(), "dispose-timeout");
    }
    is_stuck_in_flush(&rehearsal("node", "stuck-and-idle").run(), "dispose-unfinished");
}

#[test]
fn under_run_an_await_is_named_even_after_the_hooks_have_paused() {
    for (node, style) in nodes().iter().zip(["stuck-after-busy-step", "stuck-after-awaited-signal", "stuck-step"]) {
        let verdict = stopped(&["--deadline", "2s"], &format!("{node} awaits.js {style}"), "/health");
        is_stuck_in_flush(&verdict, "dispose-timeout");
    }
}

#[test]
fn steps_whose_trail_is_lost_in_busy_code_are_no_duplicates() {
    let verdict = stopped(&[], "node awaits.js steps-after-busy-code", "/health");
    assert_eq!(verdict.is_clean().steps().iter().filter(|step| *step == "flush").count(), 2);
}

#[test]
fn a_request_that_is_stuck_says_where() {
    let verdict = rehearsal("node", "stuck-request").request("GET /slow?ms=0").flags(&["--deadline", "2s"]).run();
    verdict.mentions(&["GET /slow", &place("Ledger.flush", "STUCK")]);
}

#[test]
fn code_that_blocks_the_loop_is_named() {
    let [node20, node22, node24] = nodes();
    rehearsal(&node20, "spins").hanging().run().finds(&["dispose-timeout"]).mentions(&[&place("compress", "SPINS")]);
    rehearsal(&node22, "backtracks")
        .hanging()
        .run()
        .finds(&["dispose-timeout"])
        .mentions(&[&place("match", "MATCHES")]);
    let verdict = rehearsal(&node24, "blocks-before-signal").request("GET /slow?ms=0").hanging().run();
    assert_eq!(verdict.mentions(&[&place("backUp", "BLOCKS")]).codes()[0], "loop-blocked");
}

#[test]
fn a_step_that_fails_or_overruns_says_where() {
    rehearsal("node", "failing-step").run().finds(&["dispose-failed"]).mentions(&[&place("release", "THROWS")]);
    rehearsal("node", "overdue-step").run().finds(&["dispose-timeout"]).mentions(&[&place("upload", "OVERDUE")]);
}

#[test]
fn watchdogs_losers_of_a_race_and_loops_that_log_are_no_clean_up() {
    for style in ["async-watchdog", "watchdog-function", "lost-race", "progress-loop", "settled-in-exit-listener"] {
        rehearsal("node", style).run().is_clean();
    }
}

#[test]
fn code_that_awaits_the_very_callback_that_exits_is_not_cut() {
    for callback in ["close", "callback", "then", "timer"] {
        rehearsal("node", &format!("exit-inside-awaited-{callback}")).run().is_clean();
    }
}

#[test]
fn a_flush_of_telemetry_is_a_warning_only_if_the_exit_cuts_it() {
    Rehearsal::of("node telemetry.js awaited").run().is_clean();
    Rehearsal::of("node telemetry.js forgotten").run().finds(&["telemetry-unflushed"]).mentions(&["@opentelemetry/"]);
}
