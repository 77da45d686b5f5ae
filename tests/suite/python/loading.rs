//! The probe loads beside other start-up hooks and behind launchers, or says that it could not.

use tempfile::TempDir;

use super::service::{Service, plain, programs, python};

const STEP: &str = "loop_then_close/store.flush";

#[test]
fn the_apps_own_sitecustomize_still_runs() {
    let own = TempDir::new().unwrap();
    std::fs::write(own.path().join("sitecustomize.py"), "print('customized as', __name__)").unwrap();
    let mut service =
        Service::supervised(&[], &plain("3.9", "loop_then_close")).env("PYTHONPATH", own.path().to_str().unwrap());
    let ended = service.start().terminate();
    assert!(ended.stdout.starts_with("customized as sitecustomize\nready\n"), "{ended:?}");
    service.verdict(&ended).is_clean().timed(&[STEP]);
}

#[test]
fn opentelemetry_instrument_and_the_probe_both_load() {
    let mut service = Service::supervised(&[], "opentelemetry-instrument python plain.py traces_a_span");
    service.command.envs([
        ("OTEL_TRACES_EXPORTER", "console"),
        ("OTEL_METRICS_EXPORTER", "none"),
        ("OTEL_LOGS_EXPORTER", "none"),
    ]);
    let ended = service.start().terminate();
    assert!(ended.stdout.contains(r#""name": "serving""#), "{ended:?}");
    let verdict = service.verdict(&ended);
    assert_eq!(verdict.is_clean().timed(&[STEP]).report["service"], "plain");
}

#[test]
fn a_migration_and_a_launcher_that_executes_the_app_are_not_taken_for_it() {
    let scripts = TempDir::new().unwrap();
    let script = scripts.path().join("start.sh");
    let migration = "import atexit, signal; atexit.register(int); signal.signal(15, print)";
    let launcher = "import atexit, os, sys; atexit.register(int); os.execvp(sys.argv[1], sys.argv[1:])";
    std::fs::write(
        &script,
        format!("python -c '{migration}'\nexec python -c '{launcher}' python plain.py loop_then_close\n"),
    )
    .unwrap();
    Service::supervised(&[], &format!("sh {}", script.display())).stop().is_clean().timed(&[STEP]);
}

#[test]
fn an_installed_package_is_the_app_if_the_command_or_the_user_says_so() {
    let root = TempDir::new().unwrap();
    let packages = root.path().join("site-packages");
    std::fs::create_dir(&packages).unwrap();
    std::fs::copy(programs().join("plain.py"), packages.join("plain.py")).unwrap();
    let stop = |arguments: &str, own: &str| {
        let mut service = Service::supervised(&[], &format!("{} {arguments}", python("3.9")));
        service.command.current_dir(root.path());
        service.env("PYTHONPATH", packages.to_str().unwrap()).env("LASTGASP_PYTHON_PACKAGES", own).stop()
    };
    stop("-m plain loop_then_close", "").timed(&[STEP]);
    let imported = "-c __import__('plain').loop_then_close()";
    stop(imported, "plain").timed(&[STEP]);
    assert_eq!(stop(imported, "").report["steps"].as_array().unwrap().len(), 0);
}

#[test]
fn isolated_mode_is_reported_as_not_observed() {
    let verdict = Service::supervised(&[], &format!("{} -I plain.py loop_then_close", python("3.12"))).stop();
    assert!(verdict.report["not_observed"].to_string().contains("-I"), "{verdict}");
}
