//! The variables that `run` reads, and those that the app gets.

use std::collections::BTreeMap;

use super::scene::*;
use crate::support::{MARK_VARIABLE, codes};

#[test]
fn flags_may_be_variables_and_the_app_sees_neither_them_nor_the_token() {
    let scene = Scene::new();
    let ours = [
        ("LASTGASP_SERVICE", "orders"),
        ("LASTGASP_LISTEN", "127.0.0.1:0"),
        ("LASTGASP_STATE_DIR", "state"),
        ("LASTGASP_REPORT", "report.json"),
        ("LASTGASP_DRAIN_DELAY", "10ms"),
        ("LASTGASP_DEADLINE", "1m 30s"),
        ("LASTGASP_GRACE", "30s"),
        ("LASTGASP_LINGER", "1ms"),
        ("LASTGASP_SLOW", "db=1s,cache=0s"),
        ("LASTGASP_IGNORE", "no-handler"),
        ("LASTGASP_NO_PROBE", "1"),
        ("LASTGASP_PUSH", ""),
        ("LASTGASP_TOKEN", "a-shared-secret"),
    ];
    let mut run = ready(scene.run("", &["sh", "-c", "env > seen; exec sh service.sh"]).envs(ours));
    assert_says(&run.wait_for("running orders: serving "), "probe skipped");
    run.terminate();
    let report = scene.report();
    let mut found = codes(&report);
    found.sort_unstable();
    assert_eq!(found, ["budget-exceeds-grace", "slow-dispose"]);
    assert!(scene.path("state/hub.sqlite").exists());
    let seen = scene.read("seen");
    ours.iter().for_each(|(name, _)| assert!(!seen.contains(name), "{name} in {seen}"));
}

#[test]
fn the_app_s_environment_gains_the_journal_and_the_probe_and_nothing_else() {
    let scene = Scene::new();
    let own = [("OTEL_SERVICE_NAME", "api"), ("ODD", "a=b\nc"), ("EMPTY", "")];
    let variables = |command: &mut std::process::Command| -> BTreeMap<String, String> {
        let pair = |text: &str| text.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
        let printed = finished(command.envs(own)).stdout;
        printed.split('\0').filter_map(pair).filter(|(name, _)| name != MARK_VARIABLE).collect()
    };
    let mut wrapped = variables(&mut scene.run("", &["env", "-0"]));
    for added in ["LASTGASP_JOURNAL", "LASTGASP_JOURNAL_OWNER", "LASTGASP_JOURNAL_START", "PYTHONPATH"] {
        wrapped.remove(added).expect(added);
    }
    assert!(wrapped == variables(scene.command("env").arg("-0")), "the variables differ");
}

#[test]
fn the_sockets_and_the_watchdog_that_systemd_means_for_us_are_the_app_s() {
    let (scene, app) = (Scene::new(), ["sh", "-c", "echo $((LISTEN_PID == $$)) $((WATCHDOG_PID == $$))"]);
    for (settings, are_its_own) in
        [("LISTEN_PID=$$ WATCHDOG_PID=$$", "1 1\n"), ("LISTEN_PID=1 WATCHDOG_PID=$$", "0 1\n")]
    {
        let script = format!(r#"{settings} exec "$@""#);
        assert_eq!(finished(&mut scene.run_from(&script, "", &app)).stdout, are_its_own);
        assert_eq!(finished(&mut scene.run_from(&script, "", &["./missing"])).status, 127);
    }
}

#[test]
fn a_flag_beats_its_variable_and_a_bad_flag_gets_one_line_and_status_2() {
    let scene = Scene::new();
    assert_says(&finished(scene.run("--service flag", &["true"]).env("LASTGASP_SERVICE", "x")).stderr, "running flag:");
    let ended = finished(scene.run("--deadline soon", &["echo", "started"]).env("LASTGASP_GRACE", "long"));
    assert_eq!((ended.status, ended.stdout.as_str(), ended.stderr.lines().count()), (2, "", 1));
    assert_says(&ended.stderr, "--deadline");
}

#[test]
fn a_bad_variable_is_said_and_reported_and_the_app_starts_with_the_others() {
    let scene = Scene::new();
    let bad = [
        ("LASTGASP_DEADLINE", "10"),
        ("LASTGASP_DRAIN_DELAY", "-1s"),
        ("LASTGASP_IGNORE", "no-such-code"),
        ("LASTGASP_NO_PROBE", "perhaps"),
        ("LASTGASP_SLOW", "db=soon"),
    ];
    let mut run = scene.run("", SERVICE);
    run.envs(bad).env("LASTGASP_LISTEN", "nonsense").env("LASTGASP_REPORT", "report.json").env("STATUS", "42");
    let ended = ready(&mut run).terminate();
    assert_eq!(ended.status, 42);
    let not_observed = scene.report()["not_observed"].to_string();
    for name in bad.map(|(name, _)| name).into_iter().chain(["--listen"]) {
        assert_says(&ended.stderr, &format!("lastgasp: {name}: "));
        assert_says(&not_observed, name);
    }
    assert_says(&ended.stderr, "a duration reads like");
}

#[test]
fn the_service_is_named_by_otel_then_by_its_package_then_by_its_program() {
    let scene = Scene::new();
    scene.write("package.json", r#"{"name": "shop"}"#).write("app.js", "");
    scene.write("apps/api/package.json", r#"{"name": "@shop/api"}"#).write("apps/api/dist/main.js", "");
    for (otel, app, name) in [
        ("from-otel", &["node", "app.js"][..], "from-otel"),
        ("", &["node", "app.js"], "shop"),
        ("", &["node", "apps/api/dist/main.js"], "@shop/api"),
        ("", &["/bin/true", "app.js"], "true"),
    ] {
        let ended = finished(scene.run("--service=", app).env("OTEL_SERVICE_NAME", otel));
        assert_says(&ended.stderr, &format!("running {name}: "));
    }
}

#[test]
fn a_node_service_with_no_package_is_named_after_its_script() {
    let scene = Scene::new();
    scene.write("dist/billing.mjs", "").write("tracing.js", "");
    for (app, name) in [
        (&["node", "dist/billing.mjs", "--config", "settings.js"][..], "billing"),
        (&["node", "-r", "./tracing.js", "dist/billing.mjs"], "billing"),
        (&["node", "--require=./tracing.js", "dist/billing.mjs"], "billing"),
        (&["sh", "-c", "exec node dist/billing.mjs"], "billing"),
        (&["sh", "-c", "exec true", "tracing.js"], "true"),
        (&["node", "-e", "0"], "node"),
    ] {
        assert_says(&finished(&mut scene.run("", app)).stderr, &format!("running {name}: "));
    }
}

#[test]
fn the_name_and_version_come_from_the_flags_then_from_opentelemetry_then_from_datadog() {
    let scene = Scene::new();
    let variables = [
        ("LASTGASP_SERVICE", "ours"),
        ("LASTGASP_SERVICE_VERSION", "1"),
        ("OTEL_RESOURCE_ATTRIBUTES", "team=a, service.name=the%20shop,service.version=2%2Bbeta"),
        ("DD_SERVICE", "dog"),
        ("DD_VERSION", "3"),
        ("DD_TAGS", "env:prod service:tagged,version:4"),
    ];
    for (first, name, version) in [(0, "ours", "1"), (2, "the shop", "2+beta"), (3, "dog", "3"), (5, "tagged", "4")] {
        ready(scene.run("--report report.json", SERVICE).envs(variables[first..].iter().copied())).terminate();
        assert_eq!((&scene.report()["service"], &scene.report()["version"]), (&name.into(), &version.into()));
    }
}

#[test]
fn the_name_is_found_behind_entrypoint_scripts_and_wrappers() {
    let scene = Scene::new();
    scene.write("api/package.json", r#"{"name": "api"}"#).write("api/main.js", "");
    scene.write("entrypoint.sh", "set -e\nexec 2>&1\nif [ -n \"$X\" ]; then exec false; fi\nexec env A=1 \"$@\"\n");
    scene.write("start.sh", "echo migrating && \\\n  PORT=1 node api/main.js # serve\n").write("own.sh", "sleep 0\n");
    scene
        .write("shims/node", "#!/bin/sh\nexec env node \"$@\"\n")
        .write("shims/ruby", "#!/bin/sh\nexec true ruby \"$@\"\n");
    assert_eq!(finished(scene.command("chmod").args(["-R", "+x", "shims"])).status, 0);
    for (app, name) in [
        (&["shims/ruby", "app.rb"][..], "ruby"),
        (&["shims/node", "api/main.js"], "api"),
        (&["sh", "entrypoint.sh", "node", "api/main.js"], "api"),
        (&["sh", "entrypoint.sh", "sh", "start.sh"], "api"),
        (&["sh", "entrypoint.sh", "/bin/true"], "true"),
        (&["timeout", "-k", "1", "60", "nice", "node", "api/main.js"], "api"),
        (&["sh", "-ec", "cd .; exec printenv HOME"], "printenv"),
        (&["sh", "own.sh"], "sh"),
    ] {
        let ended = finished(&mut scene.run("", app));
        assert_says(&(ended.stderr + &ended.stdout), &format!("running {name}: "));
    }
}

#[test]
fn a_journal_that_the_user_names_is_kept_and_each_start_reports_its_own_part() {
    let scene = Scene::new();
    for status in [3, 0] {
        let mut run = scene.run("--report report.json", SERVICE);
        ready(run.env("LASTGASP_JOURNAL", "mine.jsonl").env("STATUS", status.to_string())).terminate();
        assert_eq!(scene.report()["exit_code"], status);
    }
    assert_eq!(scene.read("mine.jsonl").matches(r#""event":"begin""#).count(), 2);
}
