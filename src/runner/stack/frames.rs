//! Picks the frames that matter from a backtrace's text, which is all that the standard library gives of it.

use crate::journal::Frame;

const MAX_FRAMES: usize = 32;

/// Parts of the paths at which the compiler's and other packages' sources lie.
const LIBRARY_PATHS: [&str; 5] = ["/rustc/", "/rustlib/", "/registry/src/", "/git/checkouts/", "/vendor/"];

struct Symbol<'a> {
    function: &'a str,
    /// As `file:line`.
    at: Option<&'a str>,
}

/// The app's own frames, after the library function that the innermost of them calls. None if it has none.
pub fn of(backtrace: &str, dispose: &str) -> Option<Vec<Frame>> {
    let symbols = parse(backtrace);
    let our_sources = symbols.iter().find_map(|symbol| Some(symbol.at?.split_once("runner/stack/")?.0));
    let is_ours = |symbol: &Symbol| match our_sources.zip(symbol.at) {
        Some((sources, at)) => at.strip_prefix(sources).is_some_and(|rest| rest.starts_with("runner/")),
        None => crate_of(symbol.function) == "lastgasp",
    };
    // Without line tables only the name tells whose a function is.
    let program = std::env::current_exe().ok().and_then(|path| Some(path.file_name()?.to_str()?.replace('-', "_")));
    let is_the_apps = |symbol: &Symbol| match symbol.at {
        _ if is_ours(symbol) => false,
        Some(at) => at.contains(".rs:") && !LIBRARY_PATHS.iter().any(|path| at.contains(path)),
        None => [Some(crate_of(dispose)), program.as_deref()].contains(&Some(crate_of(symbol.function))),
    };

    // Beyond the runner's outermost frame is whatever drives the runtime.
    let inside = &symbols[..symbols.iter().rposition(is_ours)?];
    let innermost = inside.iter().position(is_the_apps)?;
    let is_plumbing = |symbol: &Symbol| {
        ["core", "alloc"].contains(&crate_of(symbol.function)) || symbol.at.is_some_and(|at| at.contains("/core/src/"))
    };
    let callee = inside[..innermost].iter().rfind(|symbol| !is_plumbing(symbol));
    let own = inside.iter().filter(|symbol| is_the_apps(symbol)).map(|symbol| symbol.frame(false));
    Some(callee.map(|symbol| symbol.frame(true)).into_iter().chain(own).take(MAX_FRAMES).collect())
}

/// What is known of a step that keeps no waker: the function that it runs, unless that is a closure.
pub fn of_named_function(dispose: &str) -> Option<Vec<Frame>> {
    let is_named = dispose.contains("::") && !dispose.contains(['{', '<']);
    is_named.then(|| vec![Frame { function: dispose.to_owned(), at: None, library: false }])
}

/// The app's innermost frame.
pub fn in_words(frames: &[Frame]) -> String {
    match frames.iter().find(|frame| !frame.library) {
        Some(Frame { function, at: Some(at), .. }) => format!("{function} ({at})"),
        Some(Frame { function, .. }) => function.clone(),
        None => String::new(),
    }
}

fn parse(backtrace: &str) -> Vec<Symbol<'_>> {
    let mut symbols: Vec<Symbol> = Vec::new();
    for line in backtrace.lines().map(str::trim) {
        if let Some(place) = line.strip_prefix("at ")
            && let Some(symbol) = symbols.last_mut()
        {
            let has_column = place.rsplit(':').take(2).all(|number| number.parse::<u32>().is_ok());
            symbol.at = Some(if has_column { place.rsplit_once(':').map_or(place, |(at, _)| at) } else { place });
        } else if let Some((_, function)) = line.split_once(": ") {
            symbols.push(Symbol { function, at: None });
        }
    }
    symbols
}

fn crate_of(function: &str) -> &str {
    let path = function.trim_start_matches(['<', '&']);
    path.split_once("::").map_or(path, |(name, _)| name)
}

impl Symbol<'_> {
    fn frame(&self, library: bool) -> Frame {
        let at = self.at.map(|at| {
            // A package's path has the builder's home directory before it.
            let within = LIBRARY_PATHS.iter().find_map(|path| at.split_once(path)?.1.split_once('/'));
            within.map_or(at.trim_start_matches("./"), |(_, rest)| rest).to_owned()
        });
        // Line tables call an inlined `async fn` just `{async_fn#0}`.
        let name = if self.function.starts_with('{') { "an async block" } else { self.function };
        let function = name.split("::{").next().unwrap_or(name).to_owned();
        Frame { function, at, library }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places(backtrace: &str) -> Vec<String> {
        let tell = |frame: Frame| format!("{} {:?} {}", frame.function, frame.at.unwrap_or_default(), frame.library);
        of(backtrace, "shop::main::{{closure}}").unwrap_or_default().into_iter().map(tell).collect()
    }

    #[test]
    fn with_line_tables_the_path_tells_the_apps_frames() {
        let backtrace = "   0: trace_and_clone
             at /build/lastgasp/src/runner/stack/waker.rs:37:21
   1: poll_elapsed
             at /home/ci/.cargo/registry/src/index-1949/tokio-1.55.1/src/time/sleep.rs:409:22
   2: poll<Sleep>
             at /rustc/5980/library/core/src/future/future.rs:133:9
   3: billing::flush::{{closure}}
             at ./billing/src/runner/mod.rs:12:40
   4: {async_closure#0}
             at ./src/main.rs:30
   5: run
             at /build/lastgasp/src/runner/engine/turn.rs:50:9
   6: shop::main
             at ./src/main.rs:20:5";
        assert_eq!(
            places(backtrace),
            [
                r#"poll_elapsed "tokio-1.55.1/src/time/sleep.rs:409" true"#,
                r#"billing::flush "billing/src/runner/mod.rs:12" false"#,
                r#"an async block "src/main.rs:30" false"#,
            ]
        );
    }

    #[test]
    fn without_them_the_name_does_and_without_names_there_is_no_frame() {
        let backtrace = "0: lastgasp::runner::stack::waker::trace_and_clone\n1: sqlx::Pool::close::{{closure}}\n\
                         2: shop::close::{{closure}}\n3: <lastgasp::runner::WatchedStrand<F> as Future>::poll\n4: shop::main";
        assert_eq!(places(backtrace), [r#"sqlx::Pool::close "" true"#, r#"shop::close "" false"#]);
        assert_eq!(places("0: <unknown>\n1: <unknown>"), [""; 0]);
    }
}
