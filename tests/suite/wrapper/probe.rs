//! Node starts whatever becomes of the probe.

use std::process::Command;

use nix::unistd::Uid;

use super::scene::*;
use crate::support::{Ended, codes, repo};

const APP: &str = "console.log(`probe ${Symbol.for('lastgasp') in globalThis}, title ${process.title}`)";

fn scene() -> Scene {
    let scene = Scene::new();
    scene.write("app.js", APP);
    scene
}

#[track_caller]
fn works(run: &mut Command) -> Ended {
    let ended = finished(run);
    assert!(!ended.stderr.contains("probe skipped"), "{ended:#?}");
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
    assert_says(&is_skipped(&mut scene.run("", &["sh", "start.sh"]), "NODE_OPTIONS").stdout, "title mine");
    assert_says(&works(&mut scene.run("", &["node", "--env-file=settings", "app.js"])).stdout, "title mine");
    works(&mut scene.run("", &["node", "--env-file=.env", "app.js"]));
    works(&mut scene.run("", &["sh", "-c", r#"NODE_OPTIONS="${NODE_OPTIONS:-} --title=mine" exec node app.js"#]));
}

#[test]
fn the_options_in_node_s_config_file_stay_in_force() {
    let scene = scene();
    scene.write("node.config.json", r#"{"nodeOptions": {"title": "mine", "require": ["./first.cjs"]}}"#);
    scene.write("first.cjs", "console.log('preloaded')");
    scene.write("strict.json", r#"{"nodeOptions": {"permission": true, "allow-fs-read": ["./app.js"]}}"#);
    for version in ["22", "24"] {
        let node = repo(&format!(".tools/node{version}/bin/node"));
        let node = node.to_str().unwrap();
        for flag in ["--experimental-default-config-file", "--experimental-config-file=node.config.json"] {
            assert_eq!(
                works(&mut scene.run("", &[node, flag, "app.js"])).stdout,
                "preloaded\nprobe true, title mine\n"
            );
            let in_a_script = format!("exec {node} {flag} app.js");
            assert_says(
                &is_skipped(&mut scene.run("", &["sh", "-c", &in_a_script]), "NODE_OPTIONS").stdout,
                "title mine",
            );
        }
        is_skipped(&mut scene.run("", &[node, "--experimental-config-file=strict.json", "app.js"]), "permission model");
    }
}

#[test]
fn it_is_skipped_wherever_the_permission_model_is_switched_on() {
    let scene = scene();
    let flags = permission_flags(&scene, "node");
    let node = format!("node {flags} app.js");
    scene.write("start.sh", &format!("exec {node}"));
    scene.write("package.json", &format!(r#"{{"scripts": {{"start": "{node}"}}}}"#));
    for app in [node.as_str(), "sh start.sh", "npm start"] {
        is_skipped(&mut scene.run("", &app.split(' ').collect::<Vec<_>>()), "permission model");
    }
    is_skipped(scene.run("", &["node", "app.js"]).env("NODE_OPTIONS", flags), "permission model");
    works(&mut scene.run("", &["node", "app.js", "--permissions-file", "roles.json"]));
}

/// The flags that turn the permission model on, and let `node` read only the scene.
fn permission_flags(scene: &Scene, node: &str) -> String {
    let is_stable = finished(scene.command(node).args(["--permission", "-e", ""])).status == 0;
    let flag = if is_stable { "--permission" } else { "--experimental-permission" };
    format!("{flag} --allow-fs-read={}", scene.path("app.js").canonicalize().unwrap().display())
}

#[test]
fn node_starts_however_far_from_the_command_it_gets_the_permission_model() {
    let scene = scene();
    scene.write("bin/start.sh", r#"here=$(dirname "$0"); exec sh "$here/middle.sh""#);
    scene.write("bin/middle.sh", r#"exec sh "$(dirname "$0")/last.sh""#);
    scene.write("from-file.sh", "exec $NODE $(cat flags) app.js || node");
    scene.write("from-variable.sh", "exec $NODE $FLAGS app.js || node");
    scene.write("package.json", r#"{"scripts": {"start": "sh bin/start.sh", "api": "npm start --prefix api"}}"#);
    scene.write("api/package.json", r#"{"scripts": {"start": "sh ./serve.sh"}}"#);
    let newest = repo(".tools/node24/bin/node");
    for node in ["node", newest.to_str().unwrap()] {
        let flags = permission_flags(&scene, node);
        let line = format!("exec {node} {flags} app.js");
        scene.write("bin/last.sh", &line).write("flags", &flags).write("api/serve.sh", &format!("cd ..; {line}"));
        let words: Vec<_> = line.split(' ').skip(1).collect();
        scene.write("launch.py", &format!("import os\nos.execvp({node:?}, {words:?})"));
        let source = format!("#include <stdlib.h>\nint main() {{ return !!system({line:?}); }}");
        assert_eq!(finished(scene.write("launch.c", &source).command("cc").arg("launch.c")).status, 0);

        let starts = |app: &str, variable: &str| {
            let mut run = scene.run("", &app.split(' ').collect::<Vec<_>>());
            let ended =
                finished(run.envs([("NODE", node), ("FLAGS", variable), ("npm_config_update_notifier", "false")]));
            assert!(ended.status == 0 && ended.stdout.contains("probe false"), "{node}, {app}: {ended:#?}");
        };
        for app in ["sh bin/start.sh", "npm start", "sh from-file.sh", "python3 launch.py", "./a.out"] {
            starts(app, "");
        }
        starts("sh from-variable.sh", &flags);
        // Only the probe in npm comes to know of this package.
        scene.write("bin/last.sh", "");
        starts("npm run api", "");
    }
}

#[test]
fn node_22_and_24_start_even_with_a_permission_flag_that_cannot_be_read_beforehand() {
    let scene = scene();
    for version in ["22", "24"] {
        let node = repo(&format!(".tools/node{version}/bin/node"));
        let script = format!(r#"exec {} --$(echo permission) --allow-fs-read="$PWD/app.js" app.js"#, node.display());
        let ended = finished(&mut scene.run("", &["sh", "-c", &script]));
        assert!(ended.status == 0 && !ended.stderr.contains("probe skipped"), "{ended:#?}");
        assert_says(&ended.stdout, "title");
    }
}

#[test]
fn it_works_behind_scripts_and_launchers_that_can_be_read() {
    let scene = scene();
    scene
        .write("start.sh", "# Not with --permission.\ncd bin && exec sh last.sh")
        .write("bin/last.sh", "node ../app.js");
    scene.write("launch.py", "import os\nos.execvp('node', ['node', 'app.js'])");
    works(&mut scene.run("", &["sh", "start.sh"]));
    works(&mut scene.run("", &["python3", "launch.py"]));
}

#[test]
fn it_works_after_a_switch_of_user_whatever_the_umask_and_the_state_directory() {
    let scene = scene();
    // A user's own Node may be in a home that nobody else can enter.
    let script = r#"umask 077; touch node; mount --bind "$(node -p process.execPath)" node; exec "$@""#;
    let switched = "setpriv --reuid 1 --regid 1 --clear-groups ./node app.js && cat $LASTGASP_JOURNAL";
    let options = if Uid::effective().is_root() { &["--mount-proc"][..] } else { &["--mount-proc", "--map-auto"] };
    for flags in ["", "--state-dir state"] {
        let ended = works(&mut scene.run_unshared(options, script, flags, &["sh", "-c", switched]));
        assert_says(&ended.stdout, r#""event":"probe""#);
    }
}

/// Mounts /run, /dev/shm and the temporary directory anew, with these options.
fn mounting([run, shm, tmp]: [&str; 3]) -> String {
    let mount = "mount -t tmpfs -o";
    format!(r#"{mount} {run} none /run; {mount} {shm} none /dev/shm; {mount} {tmp} none tmp; exec "$@""#)
}

/// As Kubernetes mounts one.
const EMPTY_DIR: &str = "mode=777";

#[test]
fn on_a_read_only_root_it_works_from_any_safe_directory_and_is_skipped_with_none() {
    let scene = scene();
    let run = |options, flags| scene.run_contained(&mounting(options), flags, &["node", "app.js"]);
    works(&mut run(["ro", "rw", "ro"], ""));
    works(&mut run(["ro", "ro", "ro"], "--state-dir state"));
    works(&mut run(["ro", "ro", EMPTY_DIR], ""));
    is_skipped(&mut run(["ro", "ro", "ro"], ""), "no directory");

    let open_to_all = format!("mkdir -m 777 open; export TMPDIR=$PWD/open; {}", mounting(["ro"; 3]));
    is_skipped(&mut scene.run_contained(&open_to_all, "", &["node", "app.js"]), "safe to load code from");
}

#[test]
fn an_entrypoint_that_empties_the_temporary_directory_leaves_the_probe_and_the_journal() {
    let scene = scene();
    let entrypoint = r#"find "$TMPDIR" -mindepth 1 -delete; test -s "$LASTGASP_JOURNAL" && exec node app.js"#;
    for options in [["rw", "ro", "rw"], ["ro", "rw", "rw"]] {
        works(&mut scene.run_contained(&mounting(options), "", &["sh", "-c", entrypoint]));
    }
}

#[test]
fn where_only_a_temporary_directory_is_writable_both_are_put_back_after_a_cleaning() {
    let scene = scene();
    scene.write(
        "app.js",
        "setInterval(() => {}, 1000); console.log(`ready as ${process.pid}`);
        const { step } = globalThis[Symbol.for('lastgasp')];
        process.on('SIGTERM', () => step('db', async () => { throw Error('boom') }).catch(() => process.exit()));",
    );
    let entrypoint = r#"rm -r "$TMPDIR"/*; until [ -e "$LASTGASP_JOURNAL" ]; do sleep 0.01; done; exec node app.js"#;
    let script = mounting(["ro", "ro", EMPTY_DIR]);
    let mut container = ready(&mut scene.run_contained(&script, "--report report.json", &["sh", "-c", entrypoint]));
    send(init_of(&container), libc::SIGTERM);
    container.wait();
    assert_eq!(codes(&scene.report()), ["dispose-failed"]);
}

#[test]
fn it_loads_from_a_directory_with_spaces_and_quotes_in_its_name() {
    let scene = scene();
    let name = r#"a "b" \c"#;
    let script = format!(r#"mkdir -m 755 "$TMPDIR"; {}"#, mounting(["ro"; 3]));
    works(scene.run_contained(&script, "", &["node", "app.js"]).env("TMPDIR", scene.path(name)));
    assert_eq!(scene.path(name).read_dir().unwrap().count(), 1);
}
