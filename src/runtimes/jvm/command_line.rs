//! Reads a `java` command line: its options, and what it starts.

use std::ffi::OsString;
use std::path::Path;

use crate::runtimes::program::read_text;
use crate::runtimes::tooling::Identity;

/// The JVM takes options from these too.
pub const OPTION_VARIABLES: [&str; 3] = ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"];

/// The word after one of these is its value, and no main class.
const TAKE_A_VALUE: [&str; 16] = [
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--upgrade-module-path",
    "--add-modules",
    "--limit-modules",
    "--add-exports",
    "--add-opens",
    "--add-reads",
    "--patch-module",
    "--enable-native-access",
    "--source",
    "--describe-module",
    "-d",
];

const FILES_OF_OPTIONS: [&str; 3] = ["@", "-XX:VMOptionsFile=", "-XX:Flags="];

/// A file of options may name another, but that one no third.
const MAX_FILE_DEPTH: usize = 2;

/// The words of `text`, each followed by those of the file of options that it names.
/// None if such a file cannot be read. Paths are relative to `directory`.
pub fn with_files(text: &str, directory: &Path) -> Option<String> {
    expand(text, directory, MAX_FILE_DEPTH)
}

fn expand(text: &str, directory: &Path, depth: usize) -> Option<String> {
    let mut expanded = text.to_owned();
    for word in text.split(|letter: char| letter.is_whitespace() || letter == '\0') {
        let word = word.trim_matches(['"', '\'']);
        if let Some(file) = FILES_OF_OPTIONS.iter().find_map(|prefix| word.strip_prefix(prefix)) {
            let content = read_text(&directory.join(file))?;
            expanded += " ";
            expanded += &expand(&content, directory, depth.checked_sub(1)?)?;
        }
    }
    Some(expanded)
}

/// The arguments up to the jar, module or main class, and that one. The rest are the app's own.
pub fn split(arguments: &[OsString]) -> (Vec<String>, Option<String>) {
    let mut options: Vec<String> = Vec::new();
    for word in arguments.iter().skip(1).map(|word| word.to_string_lossy().into_owned()) {
        let is_value = options.last().is_some_and(|option| TAKE_A_VALUE.contains(&option.as_str()));
        if let Some(module) = word.strip_prefix("--module=") {
            return (options, Some(module.to_owned()));
        }
        if !is_value && !word.starts_with(['-', '@']) {
            return (options, Some(word));
        }
        options.push(word);
    }
    (options, None)
}

/// The service is named after its jar, module, source file or main class. A jar's name may end in its version.
pub fn identity(arguments: &[OsString]) -> Option<Identity> {
    let words = arguments.iter().flat_map(|word| words_in_file(word).unwrap_or_else(|| vec![word.clone()]));
    let started = split(&words.collect::<Vec<_>>()).1?;
    // In a script, it may be a variable or a pattern.
    if started.contains(['$', '*', '`']) {
        return None;
    }
    let Some(stem) = [".jar", ".war", ".java"].iter().find_map(|extension| started.strip_suffix(extension)) else {
        return Some(Identity { name: started.split('/').next()?.to_owned(), version: None });
    };
    let stem = stem.rsplit('/').next()?;
    let mut dashes = stem.match_indices('-').map(|(dash, _)| dash);
    Some(match dashes.find(|&dash| dash > 0 && stem[dash + 1..].starts_with(|next: char| next.is_ascii_digit())) {
        Some(dash) => Identity { name: stem[..dash].to_owned(), version: Some(stem[dash + 1..].to_owned()) },
        None => Identity { name: stem.to_owned(), version: None },
    })
}

fn words_in_file(word: &OsString) -> Option<Vec<OsString>> {
    let text = read_text(Path::new(word.to_str()?.strip_prefix('@')?))?;
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    Some(lines.flat_map(str::split_whitespace).map(|word| word.trim_matches(['"', '\'']).into()).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(command: &str) -> Option<(String, Option<String>)> {
        let arguments: Vec<_> = command.split(' ').map(OsString::from).collect();
        identity(&arguments).map(|identity| (identity.name, identity.version))
    }

    #[test]
    fn a_service_is_named_after_what_java_starts() {
        for (command, name, version) in [
            ("java -Xmx1g -jar /srv/order-api-1.4.2-SNAPSHOT.jar --port 80", "order-api", Some("1.4.2-SNAPSHOT")),
            ("java -javaagent:otel.jar -jar app.jar other.jar", "app", None),
            ("java -cp lib/a.jar:b.jar --add-opens a/b=c com.acme.Orders x.jar", "com.acme.Orders", None),
            ("java -p mods -m acme.orders/com.acme.Main", "acme.orders", None),
            ("java --module=acme.orders", "acme.orders", None),
            ("java --source 21 src/Orders.java", "Orders", None),
        ] {
            assert_eq!(named(command), Some((name.to_owned(), version.map(str::to_owned))), "{command}");
        }
        assert_eq!(named("java -version"), None);
        assert_eq!(named("java -jar $JAR"), None);
    }

    #[test]
    fn files_of_options_are_read_and_a_circle_of_them_ends() {
        let directory = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| std::fs::write(directory.path().join(name), text).unwrap();
        write("arguments", "# -jar old.jar\n-XX:Flags=flags\n-jar \"orders.jar\"\n");
        write("flags", "+DisableAttachMechanism");
        write("circle", "@circle");

        assert!(with_files("@arguments", directory.path()).unwrap().contains("+DisableAttachMechanism"));
        assert_eq!(with_files("@circle", directory.path()), None);
        assert_eq!(with_files("@missing", directory.path()), None);
        assert_eq!(named(&format!("java @{}/arguments", directory.path().display())).unwrap().0, "orders");
    }
}
