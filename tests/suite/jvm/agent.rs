//! What the agent sees, and what the report makes of it.

use serde_json::Value;

use super::rig::{AGENT, JDKS, NEWEST, Recording, assert_names, bare, java, line_after, rehearsed, under_run};
use crate::support::{Running, codes, repo};

const HOOKS: &str = "plain/shop/Hooks.java";
const NONE: [&str; 0] = [];

#[test]
fn each_hook_is_a_step_whose_name_has_no_number() {
    for jdk in JDKS {
        let stopped = under_run(&[], &java(jdk, "shop.Hooks named"));
        assert_eq!(stopped.components(), ["Hooks$CacheCloser", "Hooks.named", "mail-closer", "s3-flusher"], "{jdk}");
        let ends = stopped.all("end");
        let slow = ends.iter().find(|end| end["component"] == "Hooks.named").unwrap();
        assert!(slow["duration"].as_f64().unwrap() >= 0.2, "{slow}");
        assert_eq!(codes(&stopped.report), NONE, "{jdk}");
        assert_eq!(stopped.report["outcome"], "clean");
    }
}

#[test]
fn a_hook_that_throws_is_named_and_its_secrets_are_not_in_the_file() {
    let recording = Recording::new();
    let mut run = recording.run(&[], &java("jdk8", "shop.Hooks fails"));
    let stopped = recording.stop(run.env("API_TOKEN", "swordfish"));
    let line = line_after(HOOKS, "static void saveLedger");
    assert_names(&stopped.report, "dispose-failed", &["IllegalStateException", "Hooks.saveLedger", &line]);
    let file = std::fs::read_to_string(recording.path()).unwrap();
    assert!(file.contains("no login") && !file.contains("hunter2") && !file.contains("swordfish"), "{file}");
}

#[test]
fn clean_up_that_fails_in_the_main_thread_is_named() {
    let stopped = under_run(&[], &java(NEWEST, "shop.Hooks mainFails"));
    assert_names(&stopped.report, "dispose-failed", &["Hooks.saveLedger"]);
}

#[test]
fn a_deadlock_is_named_with_both_sides() {
    for jdk in ["jdk8", NEWEST] {
        let stopped = under_run(&["--deadline", "3s"], &java(jdk, "shop.Hooks deadlocks"));
        assert_eq!(codes(&stopped.report), ["dispose-timeout"], "{jdk}");
        assert_names(&stopped.report, "dispose-timeout", &["deadlock", "Hooks.saveStock", "Hooks.reprice"]);
    }
}

#[test]
fn a_jvm_with_no_hook_of_the_apps_has_no_handler() {
    for mode in ["none", "logging"] {
        let stopped = under_run(&[], &java(NEWEST, &format!("shop.Hooks {mode}")));
        assert_eq!((stopped.ended.status, codes(&stopped.report)), (143, vec!["no-handler"]), "{mode}");
    }
}

#[test]
fn an_app_that_handles_the_signal_itself_has_a_handler() {
    assert_eq!(codes(&under_run(&[], &java(NEWEST, "shop.OwnHandler exits")).report), NONE);
    let stuck = under_run(&["--deadline", "2s"], &java(NEWEST, "shop.OwnHandler hangs"));
    assert_names(&stuck.report, "dispose-timeout", &["Hooks.drainOutbox"]);
}

#[test]
fn a_jvm_that_hangs_in_its_own_exit_is_named_when_the_signal_comes() {
    let stopped = under_run(&["--deadline", "2s"], &java(NEWEST, "shop.Hooks exitHangs"));
    assert_names(&stopped.report, "dispose-timeout", &["Hooks.drainOutbox"]);
}

#[test]
fn a_hook_may_end_with_halt_unless_that_cuts_another() {
    let done = java(NEWEST, "shop.Hooks haltsWhenDone");
    for stopped in [under_run(&[], &done), rehearsed(&done)] {
        assert_eq!((stopped.ended.status, codes(&stopped.report)), (0, vec![]));
    }
    let early = java(NEWEST, "shop.Hooks haltsTooEarly");
    for report in [under_run(&[], &early).report, rehearsed(&early).report] {
        assert_eq!(codes(&report), ["dispose-unfinished"]);
        assert_names(&report, "dispose-unfinished", &["Hooks.drainOutbox", "haltsWhenDone"]);
    }
}

#[test]
fn a_halt_from_another_thread_cuts_the_only_hook_unless_that_waits_for_it() {
    for jdk in JDKS {
        let cut = under_run(&[], &java(jdk, "shop.Hooks watchdogHalts"));
        assert_eq!((cut.ended.status, codes(&cut.report)), (0, vec!["dispose-unfinished"]), "{jdk}");
        assert_names(&cut.report, "dispose-unfinished", &["Hooks.drainOutbox", "Hooks.giveUp"]);
        let done = under_run(&[], &java(jdk, "shop.Hooks mainHaltsWhenDone"));
        assert_eq!((done.ended.status, codes(&done.report)), (0, vec![]), "{jdk}");
    }
}

/// The role of each cut thread, with the function of the app's that called `work`.
fn cut(leaving: &Value) -> Vec<String> {
    let describe = |thread: &Value| {
        let functions: Vec<_> = thread["frames"].as_array().unwrap().iter().map(|frame| &frame["function"]).collect();
        let work = functions.iter().position(|function| *function == "Jobs.work").unwrap();
        format!("{} {}", thread["role"].as_str().unwrap(), functions[work + 1].as_str().unwrap())
    };
    let mut cut: Vec<_> = leaving["cut"].as_array().unwrap().iter().map(describe).collect();
    cut.sort();
    cut
}

#[test]
fn jobs_and_clean_up_that_the_halt_cuts_are_found() {
    for jdk in JDKS {
        let stopped = under_run(&[], &java(jdk, "shop.Jobs"));
        let expected = [
            "cleanup Jobs.closeLedger",
            "cleanup Jobs.flushAudit",
            "work Jobs.exportReport",
            "work Jobs.rebuildIndex",
            "work Jobs.resizeImages",
            "work Jobs.sendInvoices",
            "work Jobs.shipOrder",
        ];
        assert_eq!(cut(stopped.all("leaving")[0]), expected, "{jdk}");
        assert!(["work-abandoned", "dispose-unfinished"].iter().all(|code| codes(&stopped.report).contains(code)));
    }
}

#[test]
fn a_job_on_a_virtual_thread_is_found() {
    assert_names(&under_run(&[], &java(NEWEST, "shop.Virtual")).report, "work-abandoned", &["Virtual.chargeCard"]);
}

#[test]
fn loops_idle_pools_periodic_tasks_and_watchdogs_are_no_fault() {
    for jdk in JDKS {
        let stopped = under_run(&[], &java(jdk, "shop.Background"));
        assert_eq!(stopped.all("leaving")[0]["cut"], Value::Null, "{jdk}");
        assert_eq!((stopped.all("unobserved"), codes(&stopped.report)), (vec![], vec![]), "{jdk}");
    }
}

#[test]
fn the_agent_masks_every_shared_vector_as_rust_does() {
    let vectors = repo("tests/masking/vectors.txt");
    let words = format!("-javaagent:{0} shop.Vectors {0} {1}", AGENT.display(), vectors.display());
    for jdk in ["jdk8", NEWEST] {
        let ended = Running::start(&mut bare(&java(jdk, &words))).wait();
        assert!(ended.stdout.trim().parse::<u32>().is_ok_and(|tried| tried > 100), "{ended:#?}");
    }
}
