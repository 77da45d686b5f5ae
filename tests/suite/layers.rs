//! Imports follow the table in docs/architecture.md.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex_lite::Regex;

use crate::support::repo;

fn sources(path: &Path) -> String {
    match path.read_dir() {
        Ok(entries) => entries.map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|extension| extension == "rs") => std::fs::read_to_string(path).unwrap(),
        Err(_) => String::new(),
    }
}

#[test]
fn each_module_uses_what_the_table_says_and_only_modules_above_it() {
    let quoted = Regex::new("`([a-z]+)`").unwrap();
    let mut table = BTreeMap::new();
    let manual = std::fs::read_to_string(repo("docs/architecture.md")).unwrap();
    for row in manual.lines().filter(|line| line.starts_with("| `") && !line.starts_with("| `src/`")) {
        let mut names = quoted.captures_iter(row).map(|name| name[1].to_owned());
        let (module, uses) = (names.next().unwrap(), names.collect::<BTreeSet<_>>());
        assert!(uses.iter().all(|used| table.contains_key(used)), "{module} uses a module below it");
        table.insert(module, uses);
    }

    let import = Regex::new(r"crate::(\{[^}]*\}|\w+)").unwrap();
    for entry in repo("src").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if ["lib", "main"].contains(&module) {
            continue;
        }
        let text = sources(&path);
        let paths = import
            .captures_iter(&text)
            .flat_map(|found| found.get(1).unwrap().as_str().trim_matches(['{', '}']).split(','));
        let names = paths.filter_map(|path| path.trim().split("::").next()).filter(|name| !name.is_empty());
        // The crate's root exports the runner's types.
        let used =
            names.map(|name| if table.contains_key(name) { name } else { "runner" }).filter(|&name| name != module);
        assert_eq!(Some(&used.map(str::to_owned).collect()), table.get(module), "what src/{module} uses");
    }
}
