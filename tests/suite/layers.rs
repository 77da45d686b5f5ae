//! The source keeps to the rules of docs/architecture.md.

use std::path::{Path, PathBuf};

use regex_lite::Regex;

use crate::support::repo;

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|extension| extension == "rs") => vec![path.to_owned()],
        Err(_) => Vec::new(),
    }
}

#[test]
fn each_module_uses_only_those_above_it_in_the_table() {
    let manual = std::fs::read_to_string(repo("docs/architecture.md")).unwrap();
    let rows = manual.lines().skip_while(|line| !line.starts_with("| `src/`")).skip(2);
    let order: Vec<_> = rows.map_while(|row| row.split('`').nth(1)).collect();
    let place = |module: &str| order.iter().position(|name| *name == module);

    let import = Regex::new(r"crate::(\{[^}]*\}|\w+)").unwrap();
    for entry in repo("src").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if ["lib", "main"].contains(&module) {
            continue;
        }
        let own_place = place(module).unwrap_or_else(|| panic!("{module} is not in the table"));
        for file in rust_files(&path) {
            let text = std::fs::read_to_string(&file).unwrap();
            let paths = import.captures_iter(&text).map(|found| found.get(1).unwrap().as_str());
            for used in paths.flat_map(|paths| paths.trim_matches(['{', '}']).split(',')) {
                let used = used.trim().split("::").next().unwrap();
                // The crate's root exports the runner's types.
                let used_place = place(used).or(place("runner")).unwrap();
                assert!(used.is_empty() || used_place <= own_place, "{} uses {used}", file.display());
            }
        }
    }
}

#[test]
fn no_rule_names_a_runtime_or_a_library() {
    let names =
        "node|nest|nestjs|npm|prisma|bullmq|redis|pm2|python|uvicorn|gunicorn|celery|jvm|java|spring|golang|rust|tokio";
    let name = Regex::new(&format!(r"(?i)\b({names})\b")).unwrap();
    let rules = rust_files(&repo("src/findings"));
    assert!(rules.len() > 25);
    for file in rules {
        let text = std::fs::read_to_string(&file).unwrap();
        let rule = text.split("#[cfg(test)]\nmod tests").next().unwrap();
        assert_eq!(name.find(rule).map(|found| found.as_str()), None, "in {}", file.display());
    }
}
