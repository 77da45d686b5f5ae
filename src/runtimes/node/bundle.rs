//! Joins the probe's modules into one file.

use std::sync::LazyLock;

use include_dir::{Dir, File, include_dir};
use serde_json::json;

use super::RUNTIME;
use crate::journal::masking::rule_table;
use crate::runtimes::launchers;

static PROBE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/runtimes/node/probe");

const LOADER: &str = "loader";

static SOURCE: LazyLock<String> = LazyLock::new(|| {
    let version = env!("CARGO_PKG_VERSION");
    let mut source = format!("// The lastgasp {version} probe. Load it with `--require`, from a file named *.cjs.\n");
    source += include_str!("probe/loader.js");
    source += "\nstart({\n";
    let injected = injected();
    for (id, text) in modules().into_iter().chain(injected.iter().map(|(id, text)| (*id, text.as_str()))) {
        source += &format!("'{id}': '\\\n{}',\n", string_literal(text));
    }
    source += "});\n";
    source
});

/// The whole probe as one CommonJS file, with no dependencies.
pub fn source() -> &'static str {
    &SOURCE
}

/// The text of each module, by its path without `.js`.
fn modules() -> Vec<(&'static str, &'static str)> {
    let module = |file: &'static File| Some((file.path().to_str()?.strip_suffix(".js")?, file.contents_utf8()?));
    let files = PROBE.files().chain(PROBE.dirs().flat_map(Dir::files));
    files.filter_map(module).filter(|&(id, _)| id != LOADER).collect()
}

/// The modules that `probe/injected` describes.
fn injected() -> [(&'static str, String); 2] {
    let launchers: Vec<_> = launchers::names().collect();
    let names = json!({ "launchers": launchers, "tools": RUNTIME.launchers, "telemetry": RUNTIME.telemetry_packages });
    [("injected/masking", json!({ "maskingRules": rule_table() })), ("injected/names", names)]
        .map(|(id, data)| (id, format!("module.exports = {data};")))
}

/// The inside of a JavaScript string that keeps the lines of `text`, so that the probe can still be read.
fn string_literal(text: &str) -> String {
    text.replace('\\', r"\\").replace('\'', r"\'").replace('\r', "").replace('\n', "\\n\\\n")
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use regex::Regex;

    use super::*;

    /// The modules of the probe that each one requires.
    fn imports() -> BTreeMap<&'static str, BTreeSet<String>> {
        let any = Regex::new(r#"require\(['"`]\."#).unwrap();
        let at_top = Regex::new(r"(?m)^const .* = require\('(\.\.?)/([\w/]+)'\);$").unwrap();
        let mut imports = BTreeMap::from(injected().map(|(id, _)| (id, BTreeSet::new())));
        for (id, text) in modules() {
            assert_eq!(any.find_iter(text).count(), at_top.find_iter(text).count(), "{id} has a hidden require");
            let resolve = |found: regex::Captures| match id.split_once('/') {
                Some((folder, _)) if &found[1] == "." => format!("{folder}/{}", &found[2]),
                _ => found[2].to_owned(),
            };
            imports.insert(id, at_top.captures_iter(text).map(resolve).collect());
        }
        imports
    }

    #[test]
    fn no_modules_import_each_other_in_a_circle() {
        let mut left = imports();
        let mut loaded = BTreeSet::new();
        while let Some((&id, _)) = left.iter().find(|(_, needs)| needs.is_subset(&loaded)) {
            left.remove(id);
            loaded.insert(id.to_owned());
        }
        assert!(left.is_empty(), "a circle, or a module that is missing: {left:#?}");
    }

    #[test]
    fn the_core_knows_no_adapter() {
        for (id, needs) in imports().into_iter().filter(|(id, _)| id.starts_with("core/")) {
            assert!(
                needs.iter().all(|need| need.starts_with("core/") || need.starts_with("injected/")),
                "{id}: {needs:?}"
            );
        }
    }
}
