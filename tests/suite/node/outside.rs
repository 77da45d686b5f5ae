//! What `check` finds with no probe in the app.

use super::rehearsal::{Rehearsal, SLOW};

fn python(style: &str) -> Rehearsal {
    unprobed(&format!("python3 server.py {style}"))
}

fn unprobed(program: &str) -> Rehearsal {
    Rehearsal::of(program).flags(&["--no-probe"])
}

#[test]
fn a_python_server_that_drains_is_clean_and_the_report_says_what_it_could_not_see() {
    for program in
        ["python3 server.py drains", "python3 server.py re-raises", "sh launch.sh forwards python3 server.py drains"]
    {
        let verdict = unprobed(program).request(SLOW).run();
        assert!(verdict.drained_cleanly().report["not_observed"].to_string().contains("hooks"), "{verdict}");
    }
}

#[test]
fn node_without_the_probe_is_clean_when_it_drains_or_re_raises() {
    unprobed("node plain.js close-then-exit").request(SLOW).run().drained_cleanly();
    unprobed("node plain.js re-raise").request(SLOW).run().drained_cleanly();
    unprobed("node plain.js re-raise").run().is_clean();
}

#[test]
fn a_missing_handler_and_the_request_that_it_cuts_are_seen() {
    python("no-handler").request(SLOW).run().finds(&["no-handler", "work-abandoned"]);
    unprobed("tini -s -- python3 server.py no-handler").run().finds(&["no-handler"]);
    unprobed("node ../sigint-only/app.js").request(SLOW).run().finds(&["no-handler", "work-abandoned"]);
    Rehearsal::without_ready("sleep 60").run().finds(&["no-handler"]);
}

#[test]
fn a_handler_that_exits_under_a_request_abandons_it() {
    python("exits-at-once").request(SLOW).run().finds(&["work-abandoned"]).mentions(&["GET /slow"]);
}

#[test]
fn a_held_connection_is_seen() {
    python("keeps-connections").request("GET /health").hanging().run().finds(&["connection-holds-drain"]);
    unprobed("node plain.js close-then-exit").request("GET /events").hanging().run().finds(&["connection-holds-drain"]);
}

#[test]
fn a_swallowed_signal_is_seen() {
    python("swallows").hanging().run().finds(&["exit-blocked"]).mentions(&["still listening"]);
    for style in ["dies", "traps", "leaves"] {
        Rehearsal::of(&format!("sh launch.sh {style} python3 server.py drains"))
            .hanging()
            .run()
            .finds(&["signal-not-forwarded"]);
    }
}

#[test]
fn a_blocked_loop_is_seen() {
    let verdict = unprobed("node plain.js close-then-exit").request("GET /spin?ms=30000").hanging().run();
    verdict.finds(&["loop-blocked", "work-abandoned"]);
}
