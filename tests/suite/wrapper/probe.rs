//! Node starts whatever becomes of the probe.

use std::process::Command;

use nix::unistd::Uid;

use super::scene::*;
use crate::support::Ended;

const APP: &str = "console.log(`probe ${Symbol.for('lastgasp') in globalThis}, title ${process.title}`)";

fn scene() -> Scene {
    let scene = Scene::new();
    scene.write("app.js", APP);
    scene
}

#[track_caller]
fn works(run: &mut Command) -> Ended {
    let ended = finished(run);
    assert_says(&ended.stderr, "probe ok");
    assert!(ended.status == 0 && ended.stdout.contains("probe true"), "{ended:#?}");
    ended
}

#[track_caller]
fn is_skipped(run: &mut Command, why: &str) -> Ended {
    let ended = finished(run.env("npm_config_update_notifier", "false"));
    assert!(ended.status == 0 && ended.stdout.contains("probe false"), "{ended:#?}");
    let ours: Vec<_> = ended.stderr.lines().filter(|line| line.starts_with("lastgasp: ")).collect();
    assert!(ours.len() == 1 && ours[0].contains("probe skipped (") && ours[0].contains(why), "{ours:?}");
    ended
}

#[test]
fn the_app_s_node_options_are_kept() {
    let scene = scene();
    scene.write("my preload.cjs", "console.log('preloaded')");
    let options = r#"--title=mine --require "./my preload.cjs""#;
    let ended = works(scene.run("", &["node", "app.js"]).env("NODE_OPTIONS", options));
    assert_eq!(ended.stdout, "preloaded\nprobe true, title mine\n");
}

#[test]
fn a_default_for_node_options_is_not_displaced() {
    let scene = scene();
    scene.write("start.sh", r#"NODE_OPTIONS="${NODE_OPTIONS:---title=mine}" exec node app.js"#);
    scene.write("settings", "PORT=1\nNODE_OPTIONS=--title=mine\n").write(".env", "PORT=1\n");
    for app in [&["sh", "start.sh"][..], &["node", "--env-file=settings", "app.js"]] {
        assert_says(&is_skipped(&mut scene.run("", app), "NODE_OPTIONS").stdout, "title mine");
    }
    works(&mut scene.run("", &["node", "--env-file=.env", "app.js"]));
    works(&mut scene.run("", &["sh", "-c", r#"NODE_OPTIONS="${NODE_OPTIONS:-} --title=mine" exec node app.js"#]));
}

#[test]
fn it_is_skipped_wherever_the_permission_model_is_switched_on() {
    let scene = scene();
    let is_stable = finished(scene.command("node").args(["--permission", "-e", ""])).status == 0;
    let flag = if is_stable { "--permission" } else { "--experimental-permission" };
    let flags = format!("{flag} --allow-fs-read={}", scene.path("").canonicalize().unwrap().join("app.js").display());
    let node = format!("node {flags} app.js");
    scene.write("inner.sh", &format!("exec {node}")).write("outer.sh", "exec sh inner.sh");
    scene.write("package.json", r#"{"scripts": {"start": "sh outer.sh"}}"#);
    for app in [node.as_str(), "sh inner.sh", "sh outer.sh", "npm start"] {
        is_skipped(&mut scene.run("", &app.split(' ').collect::<Vec<_>>()), "permission model");
    }
    is_skipped(scene.run("", &["node", "app.js"]).env("NODE_OPTIONS", flags), "permission model");
}

#[test]
fn it_works_after_a_switch_of_user_whatever_the_umask_and_the_state_directory() {
    let scene = scene();
    scene.write("app.js", &format!("{APP}; globalThis[Symbol.for('lastgasp')].step('cache', {{}}, () => {{}})"));
    // A user's own Node may be in a home that nobody else can enter.
    let script = r#"umask 077; touch node; mount --bind "$(node -p process.execPath)" node; exec "$@""#;
    let switched = "setpriv --reuid 1 --regid 1 --clear-groups ./node app.js && cat $LASTGASP_JOURNAL";
    let options = if Uid::effective().is_root() { &["--mount-proc"][..] } else { &["--mount-proc", "--map-auto"] };
    for flags in ["", "--state-dir state"] {
        let ended = works(&mut scene.run_unshared(options, script, flags, &["sh", "-c", switched]));
        assert_says(&ended.stdout, r#""component":"cache""#);
    }
}

#[test]
fn on_a_read_only_root_it_works_from_any_safe_directory_and_is_skipped_with_none() {
    let scene = scene();
    let run = |shm: &str, flags| {
        let script = format!(r#"mount -t tmpfs -o ro none tmp; mount -t tmpfs -o {shm} none /dev/shm; exec "$@""#);
        scene.run_contained(&script, flags, &["node", "app.js"])
    };
    works(&mut run("rw", ""));
    works(&mut run("ro", "--state-dir state"));
    is_skipped(&mut run("ro", ""), "no directory");
    is_skipped(&mut run("mode=777", ""), "safe to load code from");
}

#[test]
fn an_entrypoint_that_empties_the_temporary_directory_still_starts_node() {
    let scene = scene();
    let app = format!("rm -r {}/*; exec node app.js", scene.path("tmp").canonicalize().unwrap().display());
    let script = r#"mount -t tmpfs none /dev/shm; exec "$@""#;
    works(&mut scene.run_contained(script, "", &["sh", "-c", &app]));
}

#[test]
fn it_loads_from_a_directory_with_spaces_and_quotes_in_its_name() {
    let (scene, name) = (scene(), r#"a "b" \c"#);
    let script = r#"mkdir -m 755 "$TMPDIR"; exec "$@""#;
    works(scene.run_from(script, "", &["node", "app.js"]).env("TMPDIR", scene.path(name)));
    assert_eq!(scene.path(name).read_dir().unwrap().count(), 1);
}
