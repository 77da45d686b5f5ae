//! How names and figures are put into sentences.

const MAX_NAME_BYTES: usize = 200;

/// As much of a name as a label or a sentence can hold.
pub fn clip(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME_BYTES)]
}

/// A span of time, such as `211 ms` or `1.5 s`.
pub fn span(seconds: f64) -> String {
    let round = |value: f64, scale: f64| (value * scale).round() / scale;
    match seconds {
        ..0.009_95 => format!("{} ms", round(seconds * 1e3, 10.0)),
        ..0.999_5 => format!("{} ms", round(seconds * 1e3, 1.0)),
        ..100.0 => format!("{} s", round(seconds, 100.0)),
        _ => format!("{} s", round(seconds, 1.0)),
    }
}

/// `1 step`, `2 steps`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
