//! Journals that real programs wrote, each beside a snapshot of its report. A changed verdict shows as a changed file.

use crate::support::{Running, lastgasp, repo};

#[test]
fn each_recorded_journal_gives_the_report_in_its_snapshot() {
    let folder = repo("tests/reports");
    let mut settings = insta::Settings::new();
    settings.set_snapshot_path(&folder);
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);

    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let journals: Vec<_> = paths.filter(|path| path.extension().is_some_and(|end| end == "jsonl")).collect();
    assert!(journals.len() >= 40, "only {} journals were found", journals.len());
    for journal in journals {
        let ended = Running::start(lastgasp(&["report"]).arg(&journal)).wait();
        let name = journal.file_stem().unwrap().to_str().unwrap();
        settings.bind(|| insta::assert_snapshot!(name, format!("{}\nstatus {}", ended.stdout, ended.status)));
    }
}
