//! Builds the programs in tests/causes that need a compiler.

use std::path::Path;

use crate::support::repo;

/// Calls `build` for each case's `source_name` that has changed, with the place in `.build` where its command looks.
pub fn build_cases(source_name: &str, build: impl Fn(&Path, &Path)) {
    let built = repo("tests/causes/.build");
    std::fs::create_dir_all(&built).unwrap();
    for case in repo("tests/causes").read_dir().unwrap().map(Result::unwrap) {
        let source = case.path().join(source_name);
        let output = built.join(case.file_name());
        let copy = output.with_extension("source");
        if source.is_file() && std::fs::read(&source).ok() != std::fs::read(&copy).ok() {
            build(&source, &output);
            std::fs::copy(&source, &copy).unwrap();
        }
    }
}
