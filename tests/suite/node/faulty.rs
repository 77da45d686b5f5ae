//! Faulty shutdowns. Each must give its root cause first, and nothing that is not so.

use super::rehearsal::{Rehearsal, SLOW, nodes};

fn plain(style: &str) -> Rehearsal {
    Rehearsal::of(&format!("node plain.js {style}"))
}

#[test]
fn exiting_at_once_skips_the_graceful_path() {
    let verdict = plain("exit-at-once").request(SLOW).run();
    verdict.finds(&["graceful-path-skipped", "work-abandoned"]).mentions(&[
        "plain.js:",
        "the http server",
        "GET /slow",
    ]);
    assert!(!verdict.report.to_string().contains("ms=1500"), "a query string is in {verdict}");
}

#[test]
fn an_app_with_no_listener_of_its_own_has_no_handler() {
    plain("no-listener-with-helper").run().finds(&["no-handler"]);
    Rehearsal::of("node libraries.js signal-exit-alone").run().finds(&["no-handler"]);
    Rehearsal::of("node cluster.js none").run().finds(&["no-handler"]);
}

#[test]
fn a_step_before_the_drain_is_named() {
    plain("hook-first").request(SLOW).run().finds(&["hook-before-drain"]).mentions(&["cache (", "GET /slow"]);
}

#[test]
fn two_listeners_that_close_one_server_are_two_owners() {
    plain("both-close").run().finds(&["multiple-owners"]);
    let verdict = Rehearsal::of("node libraries.js terminus-and-own-listener").request(SLOW).run();
    assert_eq!(verdict.mentions(&["@godaddy/terminus (libraries.js:"]).codes()[0], "multiple-owners");
}

#[test]
fn a_listener_that_ends_the_process_under_another_is_a_second_owner() {
    plain("exit-cuts-flush").run().finds(&["multiple-owners"]);
    plain("exit-cuts-callback").run().finds(&["multiple-owners"]).mentions(&["still cleaning up"]);
    plain("first-listener-exits").run().finds(&["multiple-owners", "graceful-path-skipped"]);
}

#[test]
fn lines_are_those_of_the_typescript_source() {
    let verdict = Rehearsal::of("node --import tsx typed.ts").env("SECOND_OWNER", "1").run();
    verdict.finds(&["multiple-owners"]).mentions(&["typed.ts:10", "typed.ts:11"]);
}

#[test]
fn two_owners_are_found_in_every_nest() {
    let [_, node22, node24] = nodes();
    let two_owners = |app: &str| Rehearsal::of(&format!("{app} hooks drain")).request(SLOW).run();
    for app in ["node ../nest-10/app.js".to_owned(), format!("{node24} nest.js"), format!("{node22} ../nest-12/app.js")]
    {
        let verdict = two_owners(&app);
        assert_eq!(verdict.mentions(&["@nestjs/core (", "Ledger.onModuleDestroy"]).codes()[0], "multiple-owners");
        assert!(verdict.codes().contains(&"hook-before-drain"), "{verdict}");
    }
}

#[test]
fn what_keeps_the_process_alive_is_named_on_every_node() {
    let [node20, node22, node24] = nodes();
    let blocked = |program: String, holder: &str| {
        Rehearsal::of(&program).hanging().run().finds(&["exit-blocked"]).mentions(&[holder]);
    };
    blocked(format!("{node20} plain.js forgotten-child"), "the child process node");
    blocked(format!("{node22} plain.js forgotten-interval"), "an interval of 1234 ms (plain.js:");
    blocked(format!("{node24} ../reader-thread-lingers/app.js"), "a worker thread (");
}

#[test]
fn a_slow_listener_is_a_timeout_and_a_timer_that_one_left_behind_blocks_the_exit() {
    plain("slow-async-handler").hanging().run().finds(&["dispose-timeout"]).mentions(&["waiting at plain.js:"]);
    plain("slow-callback-handler").hanging().run().finds(&["exit-blocked"]).mentions(&["60000 ms (plain.js:"]);
}

#[test]
fn a_connection_that_outlasts_the_wait_holds_the_drain() {
    let verdict = plain("own-timeout").request("GET /events").run();
    verdict.finds(&["connection-holds-drain", "abnormal-exit"]).mentions(&["GET /events"]);
    let verdict = Rehearsal::of("node libraries.js websockets").env("FORGET", "1").hanging().run();
    verdict.finds(&["connection-holds-drain"]).mentions(&["a WebSocket"]);
}

#[test]
fn an_uncaught_error_is_quoted_without_its_password() {
    plain("crash").run().finds(&["abnormal-exit"]).mentions(&["cannot reach postgres://***@db/***"]);
}

#[test]
fn a_fastify_hook_that_fails_or_hangs_is_named() {
    let with_hook = |fault| Rehearsal::of("node libraries.js fastify").env("HOOK", fault);
    with_hook("rejects")
        .run()
        .finds(&["dispose-failed", "abnormal-exit"])
        .mentions(&["flushCache.onClose", "cache is gone"]);
    with_hook("hangs").run().finds(&["dispose-unfinished"]).mentions(&["closeMailer.onClose (libraries.js:"]);
}

#[test]
fn closing_busy_connections_abandons_their_requests() {
    Rehearsal::of("node libraries.js fastify-forced").request(SLOW).run().finds(&["work-abandoned"]);
    for protocol in ["http2", "https"] {
        Rehearsal::of(&format!("node protocols.js {protocol} cut"))
            .run()
            .finds(&["work-abandoned"])
            .mentions(&["GET /slow"]);
    }
}

#[test]
fn a_loop_that_hears_the_signal_late_was_blocked() {
    plain("close-then-exit").request("GET /spin?ms=4000").run().finds(&["loop-blocked"]).mentions(&["GET /spin"]);
}

#[test]
fn a_script_that_keeps_the_signal_is_the_one_cause() {
    for style in ["dies", "traps", "leaves"] {
        let program = format!("sh launch.sh {style} node plain.js close-then-exit");
        Rehearsal::of(&program).hanging().run().finds(&["signal-not-forwarded"]);
    }
}

#[test]
fn the_cascade_s_hung_plugin_is_named_and_its_parents_are_not() {
    let verdict = Rehearsal::of("node examples/node/cascade.js").in_directory("").env("HANG", "search").hanging().run();
    assert_eq!(verdict.finds(&["dispose-timeout"]).report["findings"].as_array().unwrap().len(), 1);
    assert_eq!(verdict.report["findings"][0]["component"], "search");
}

#[test]
fn a_worker_s_crash_is_seen_although_its_primary_exits_0() {
    let verdict = Rehearsal::of("node cluster.js signal").env("CRASH", "1").run();
    verdict.finds(&["dispose-failed", "abnormal-exit"]).mentions(&["cannot flush", "raised at stop (cluster.js:"]);
    assert_eq!(verdict.report["exit_code"], 0);
}

#[test]
fn clean_up_that_blocks_the_loop_is_a_slow_handler() {
    plain("blocking-callback")
        .request(SLOW)
        .flags(&["--deadline", "5s"])
        .run()
        .finds(&["dispose-timeout"])
        .mentions(&["synchronous work"]);
}

#[test]
fn a_stream_holds_the_drain_whatever_status_the_app_gives_up_with() {
    let verdict = plain("own-timeout").env("STATUS", "2").request("GET /events").run();
    verdict.finds(&["connection-holds-drain", "abnormal-exit"]);
}

#[test]
fn a_launcher_is_known_by_what_it_does_whatever_its_name() {
    for app in ["node plain.js close-then-exit", "python3 server.py drains"] {
        Rehearsal::of(&format!("./entrypoint {app}")).hanging().run().finds(&["signal-not-forwarded"]);
    }
    Rehearsal::of("python3 launch.py node plain.js close-then-exit").hanging().run().finds(&["signal-not-forwarded"]);
    let [_, _, node24] = nodes();
    let verdict = Rehearsal::of(&format!("{node24} --run npm-shell-chain")).in_directory("tests/cases").run();
    verdict.finds(&["signal-not-forwarded"]);
}

#[test]
fn a_script_that_passes_the_signal_on_but_does_not_wait_is_blamed() {
    let verdict =
        Rehearsal::of("sh launch.sh hurries node plain.js close-then-exit").request("GET /slow?ms=20000").run();
    verdict.finds(&["dispose-unfinished", "work-abandoned"]).mentions(&["parent exited", "`wait`"]);
}
