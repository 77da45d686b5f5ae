//! Correct shutdowns in many styles. None may give a finding.

use super::rehearsal::{Rehearsal, SLOW, nodes};
use crate::support::Verdict;

#[track_caller]
fn drains(program: &str) -> Verdict {
    let verdict = Rehearsal::of(program).request(SLOW).run();
    verdict.drained_cleanly();
    verdict
}

#[test]
fn closing_the_server_and_then_ending_in_any_way_is_clean() {
    for style in ["close-then-exit", "await-close-event", "re-raise", "re-raise-to-own-listener", "close-twice"] {
        assert_eq!(drains(&format!("node plain.js {style}")).steps(), ["http.close"]);
    }
}

#[test]
fn several_listeners_with_one_driver_are_clean() {
    for style in ["logging-listeners", "guarded-listeners", "shared-promise", "watchdog", "two-servers"] {
        drains(&format!("node plain.js {style}"));
    }
}

#[test]
fn draining_by_a_flag_a_counter_or_a_step_is_clean() {
    for style in ["polled-flag", "count-requests", "drain-in-a-step", "stop-helper"] {
        drains(&format!("node plain.js {style}"));
    }
}

#[test]
fn an_idle_app_need_not_wait_or_close_what_it_does_not_have() {
    Rehearsal::of("node plain.js close-without-waiting").run().is_clean();
    Rehearsal::without_ready("node plain.js nothing-to-close").run().is_clean();
    Rehearsal::without_ready("node libraries.js signal-exit-without-server").run().is_clean();
}

#[test]
fn a_stream_that_is_told_to_end_is_not_abandoned() {
    Rehearsal::of("node plain.js end-streams").request("GET /events").run().drained_cleanly();
    Rehearsal::of("node libraries.js websockets").run().is_clean();
}

#[test]
fn a_keep_alive_connection_that_node_drops_by_itself_is_a_note() {
    let verdict = Rehearsal::of("node plain.js close-then-exit").env("KEEP_ALIVE", "1").request(SLOW).run();
    assert!(
        verdict.drained_cleanly().report["notes"].to_string().contains("an idle keep-alive connection"),
        "{verdict}"
    );
}

#[test]
fn shutdown_libraries_are_clean() {
    for style in ["koa", "terminus", "signal-exit"] {
        drains(&format!("node libraries.js {style}"));
    }
}

#[test]
fn fastify_s_hooks_are_steps_after_its_drain() {
    for style in ["fastify", "close-with-grace"] {
        let mut steps = drains(&format!("node libraries.js {style}")).steps();
        steps.retain(|step| step != "http.close");
        assert_eq!(steps, ["fastify.onClose", "fastify.onClose", "closeMailer.onClose", "flushCache.onClose"]);
    }
}

#[test]
fn each_nest_hook_is_one_step_in_every_version_and_layout() {
    let [node20, node22, node24] = nodes();
    let apps =
        [format!("{node20} ../nest-10/app.js"), format!("{node22} nest.js"), format!("{node24} ../nest-12/app.js")];
    for app in apps {
        for verdict in [drains(&format!("{app} drain")), Rehearsal::of(&format!("{app} hooks")).run()] {
            let steps = verdict.is_clean().steps();
            let runs = |label: &str| steps.iter().filter(|step| *step == label).count();
            let labels = [
                "Ledger.onModuleDestroy",
                "SubLedger.onModuleDestroy",
                "Outbox.onApplicationShutdown",
                "AppModule.onApplicationShutdown",
            ];
            assert_eq!(labels.map(runs), [2, 1, 1, 1], "{verdict}");
        }
    }
}

#[test]
fn nest_on_fastify_is_clean() {
    assert_eq!(drains("node nest.js fastify drain").steps()[0], "http.close");
}

#[test]
fn an_es_module_is_clean_on_every_node() {
    for node in nodes() {
        assert_eq!(drains(&format!("{node} module.mjs")).steps(), ["http.close"]);
    }
}

#[test]
fn cluster_workers_each_run_their_hook_once() {
    for style in ["signal", "message"] {
        let verdict = drains(&format!("node cluster.js {style}"));
        assert_eq!(verdict.steps().iter().filter(|step| *step == "cache").count(), 2, "{verdict}");
    }
}

#[test]
fn http2_and_https_requests_are_seen_to_drain() {
    for protocol in ["http2", "https"] {
        let verdict = Rehearsal::of(&format!("node protocols.js {protocol}")).run();
        assert!(verdict.drained_cleanly().steps().contains(&format!("{protocol}.close")), "{verdict}");
    }
}

#[test]
fn a_launcher_that_passes_the_signal_on_is_clean() {
    for launcher in ["sh launch.sh forwards", "tini -s --", "dumb-init --single-child"] {
        assert_eq!(drains(&format!("{launcher} node plain.js close-then-exit")).steps(), ["http.close"]);
    }
}

#[test]
fn typescript_through_tsx_is_clean() {
    drains("node --import tsx typed.ts");
}

#[test]
fn the_cascade_is_clean_and_nests_its_plugins() {
    let verdict = Rehearsal::of("node examples/node/cascade.js").in_directory("").request("GET /events").run();
    let steps = verdict.is_clean().steps();
    let position = |name: &str| steps.iter().position(|step| step == name).unwrap();
    assert_eq!(verdict.report["steps"][position("search")]["parent"], position("chat"));
    assert_eq!(steps.last().unwrap(), "database");
}
