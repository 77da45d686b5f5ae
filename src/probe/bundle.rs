//! Joins the probe's modules into one file.

use std::sync::LazyLock;

use crate::journal::SECRET_PATTERNS;

/// Each module, under the name that the others require it by.
const MODULES: &[(&str, &str)] = &[
    ("./bullmq", include_str!("js/bullmq.js")),
    ("./children", include_str!("js/children.js")),
    ("./clients", include_str!("js/clients.js")),
    ("./context", include_str!("js/context.js")),
    ("./events", include_str!("js/events.js")),
    ("./fastify", include_str!("js/fastify.js")),
    ("./handlers", include_str!("js/handlers.js")),
    ("./holders", include_str!("js/holders.js")),
    ("./journal", include_str!("js/journal.js")),
    ("./launchers", include_str!("js/launchers.js")),
    ("./leaving", include_str!("js/leaving.js")),
    ("./libraries", include_str!("js/libraries.js")),
    ("./listeners", include_str!("js/listeners.js")),
    ("./main", include_str!("js/main.js")),
    ("./nest", include_str!("js/nest.js")),
    ("./patch", include_str!("js/patch.js")),
    ("./requests", include_str!("js/requests.js")),
    ("./resources", include_str!("js/resources.js")),
    ("./role", include_str!("js/role.js")),
    ("./secrets", include_str!("js/secrets.js")),
    ("./servers", include_str!("js/servers.js")),
    ("./settle", include_str!("js/settle.js")),
    ("./shutdown", include_str!("js/shutdown.js")),
    ("./signals", include_str!("js/signals.js")),
    ("./site", include_str!("js/site.js")),
    ("./standalone", include_str!("js/standalone.js")),
    ("./steps", include_str!("js/steps.js")),
    ("./traces", include_str!("js/traces.js")),
    ("./work", include_str!("js/work.js")),
];

static SOURCE: LazyLock<String> = LazyLock::new(|| {
    let secrets = format!("module.exports = {SECRET_PATTERNS}");
    let modules = MODULES.iter().copied().chain([("../../journal/secrets.json", secrets.as_str())]);
    let table = modules.flat_map(|(name, text)| ["'", name, "'(module, require) {\n", text, "},\n"]);
    let head =
        ["// The lastgasp ", env!("CARGO_PKG_VERSION"), " probe. Load it with `--require`, from a file named *.cjs.\n"];
    let parts = head.into_iter().chain([include_str!("loader.js"), "\nstart({\n"]).chain(table).chain(["});\n"]);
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
        for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/probe/js")).unwrap() {
            let path = file.unwrap().path();
            assert!(source().contains(&std::fs::read_to_string(&path).unwrap()), "{} is missing", path.display());
        }
    }
}
