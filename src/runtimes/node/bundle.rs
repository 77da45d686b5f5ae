//! Joins the probe's modules into one file.

use std::sync::LazyLock;

use crate::journal::SECRET_PATTERNS;

/// Each module, under the name that the others require it by.
const MODULES: &[(&str, &str)] = &[
    ("./bullmq", include_str!("probe/bullmq.js")),
    ("./children", include_str!("probe/children.js")),
    ("./clients", include_str!("probe/clients.js")),
    ("./context", include_str!("probe/context.js")),
    ("./events", include_str!("probe/events.js")),
    ("./fastify", include_str!("probe/fastify.js")),
    ("./handlers", include_str!("probe/handlers.js")),
    ("./holders", include_str!("probe/holders.js")),
    ("./journal", include_str!("probe/journal.js")),
    ("./launchers", include_str!("probe/launchers.js")),
    ("./leaving", include_str!("probe/leaving.js")),
    ("./libraries", include_str!("probe/libraries.js")),
    ("./listeners", include_str!("probe/listeners.js")),
    ("./main", include_str!("probe/main.js")),
    ("./nest", include_str!("probe/nest.js")),
    ("./patch", include_str!("probe/patch.js")),
    ("./requests", include_str!("probe/requests.js")),
    ("./resources", include_str!("probe/resources.js")),
    ("./role", include_str!("probe/role.js")),
    ("./secrets", include_str!("probe/secrets.js")),
    ("./servers", include_str!("probe/servers.js")),
    ("./settle", include_str!("probe/settle.js")),
    ("./shutdown", include_str!("probe/shutdown.js")),
    ("./signals", include_str!("probe/signals.js")),
    ("./site", include_str!("probe/site.js")),
    ("./standalone", include_str!("probe/standalone.js")),
    ("./steps", include_str!("probe/steps.js")),
    ("./traces", include_str!("probe/traces.js")),
    ("./work", include_str!("probe/work.js")),
];

static SOURCE: LazyLock<String> = LazyLock::new(|| {
    let secrets = format!("module.exports = {SECRET_PATTERNS}");
    let modules = MODULES.iter().copied().chain([("../../../journal/secrets.json", secrets.as_str())]);
    let table = modules.flat_map(|(name, text)| ["'", name, "'(module, require) {\n", text, "},\n"]);
    let head =
        ["// The lastgasp ", env!("CARGO_PKG_VERSION"), " probe. Load it with `--require`, from a file named *.cjs.\n"];
    let parts = head.into_iter().chain([include_str!("probe/loader.js"), "\nstart({\n"]).chain(table).chain(["});\n"]);
    // One allocation of the right size: `run` keeps it for as long as the app lives.
    parts.collect::<Vec<_>>().concat()
});

/// The whole probe as one CommonJS file, with no dependencies.
pub fn source() -> &'static str {
    &SOURCE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_module_is_bundled() {
        for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/runtimes/node/probe")).unwrap() {
            let path = file.unwrap().path();
            assert!(source().contains(&std::fs::read_to_string(&path).unwrap()), "{} is missing", path.display());
        }
    }
}
