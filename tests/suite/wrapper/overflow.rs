//! A journal that is far larger than a report needs.

use super::scene::*;
use crate::support::{MAX_JOURNAL_BYTES, codes};

#[test]
fn months_of_reloads_do_not_cost_the_report() {
    let scene = Scene::new();
    let reload = "{\"t\":1,\"event\":\"start\",\"component\":\"config\"}\n{\"t\":1,\"event\":\"end\",\"component\":\"config\"}\n";
    scene.write("reloads", &reload.repeat(MAX_JOURNAL_BYTES / reload.len() + 1));
    let app = ["sh", "-c", r#"cat reloads >> "$LASTGASP_JOURNAL"; exec sh service.sh"#];
    ready(scene.run("--report report.json", &app).env("LASTGASP_JOURNAL", "journal.jsonl")).terminate();
    assert_eq!(scene.report()["steps"][0]["component"], "cache");
}

#[test]
fn a_storm_of_errors_gives_the_report_or_a_line_that_says_why_there_is_none() {
    let scene = Scene::new();
    let error = "connect ECONNREFUSED 10.0.0.5:5432 ".repeat(16);
    let failure = format!(
        r#"{{"t":1,"event":"start","component":"db"}}
{{"t":1,"event":"end","component":"db","outcome":"error","error":"{error}"}}
"#
    );
    for (failures, must_report) in [(20, true), (50_000, false)] {
        scene.write("failures", &failure.repeat(failures));
        let mut run = scene.run("--report report.json", SERVICE);
        run.env("LASTGASP_JOURNAL", format!("{failures}.jsonl")).env("STEP", "cat failures >> $LASTGASP_JOURNAL");
        let ended = ready(&mut run).terminate();
        assert_eq!(ended.status, 0);
        if must_report || !ended.stderr.contains("no report: ") {
            assert_says(&ended.stderr, "dispose-failed");
            assert!(codes(&scene.report()).contains(&"dispose-failed"));
        }
    }
}
