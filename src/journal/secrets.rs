//! Masks credentials in error texts.

use std::sync::LazyLock;

use regex_lite::{Regex, RegexBuilder};
use serde::Deserialize;

/// What counts as a credential, as JSON. The Node probe applies the same list.
///
/// `variables` matches the names of environment variables whose values are secret. `patterns` holds pairs of an
/// expression and its replacement. All match without regard to case.
pub const SECRET_PATTERNS: &str = include_str!("secrets.json");

/// An error text is cut here, after masking.
const MAX_ERROR_BYTES: usize = 1024;

/// Masking reads this far, so that a credential that straddles the cut is still seen whole.
const MAX_SCANNED_BYTES: usize = 4 * MAX_ERROR_BYTES;

/// Shorter values, such as `true`, would mask ordinary words.
const MIN_SECRET_BYTES: usize = 6;

#[derive(Deserialize)]
struct Rules<Expression> {
    variables: Expression,
    patterns: Vec<(Expression, String)>,
}

static RULES: LazyLock<Rules<Regex>> = LazyLock::new(|| {
    let compile = |source: &str| RegexBuilder::new(source).case_insensitive(true).build().expect("a tested pattern");
    let source: Rules<String> = serde_json::from_str(SECRET_PATTERNS).expect("a tested file");
    Rules {
        variables: compile(&source.variables),
        patterns: source.patterns.into_iter().map(|(pattern, masked)| (compile(&pattern), masked)).collect(),
    }
});

/// Masks whatever looks like a credential, and shortens the text. The result depends on `text` alone.
pub fn mask(text: &str) -> String {
    let mut text = head(text, MAX_SCANNED_BYTES).to_owned();
    for (pattern, masked) in &RULES.patterns {
        text = pattern.replace_all(&text, masked.as_str()).into_owned();
    }
    head(&text, MAX_ERROR_BYTES).to_owned()
}

/// As [`mask`], and also masks the values of this process's secret environment variables.
pub fn mask_own(text: &str) -> String {
    let mut text = head(text, MAX_SCANNED_BYTES).to_owned();
    for (name, value) in std::env::vars_os() {
        let value = value.to_string_lossy();
        if value.len() >= MIN_SECRET_BYTES
            && text.contains(&*value)
            && RULES.variables.is_match(&name.to_string_lossy())
        {
            text = text.replace(&*value, "***");
        }
    }
    mask(&text)
}

/// One line of a journal, with its error masked.
pub fn mask_line(json: &[u8]) -> std::borrow::Cow<'_, [u8]> {
    let Ok(serde_json::Value::Object(mut fields)) = serde_json::from_slice(json) else { return json.into() };
    for value in fields.values_mut() {
        if let serde_json::Value::String(text) = value {
            *text = mask(text);
        }
    }
    serde_json::to_vec(&fields).unwrap_or_default().into()
}

fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_masked() {
        for (text, masked) in [
            ("connect postgres://app:p@ss/w0rd@db:5432/x failed", "connect postgres://app:***@db:5432/x failed"),
            ("redis://:hunter2@cache", "redis://:***@cache"),
            ("https://ghtoken@example.com/repo", "https://***@example.com/repo"),
            ("GET https://example.com/v1?sig=abc&x=1 gave 403", "GET https://example.com/v1?*** gave 403"),
            ("Authorization: Bearer abcdef123456", "Authorization: ***"),
            ("host=db password=hunter2 user=app", "host=db password=*** user=app"),
            (r#"{"apiKey": "two words"}"#, r#"{"apiKey": ***}"#),
            ("AWS_SECRET_ACCESS_KEY=abc/def", "AWS_SECRET_ACCESS_KEY=***"),
            ("dump --password hunter2 failed", "dump --password *** failed"),
            ("bad key AKIAABCDEFGHIJKLMNOP", "bad key ***"),
        ] {
            assert_eq!(mask(text), masked);
            assert_eq!(mask(masked), masked, "masking twice changes nothing");
        }
    }

    #[test]
    fn ordinary_errors_are_left_alone() {
        for text in
            ["lease already expired", "token expired", "connect ECONNREFUSED 127.0.0.1:5432", "http://db:5432/x"]
        {
            assert_eq!(mask(text), text);
        }
    }

    #[test]
    fn a_credential_across_the_cut_is_masked() {
        let text = format!("{} postgres://app:{}@db", "é".repeat(495), "s".repeat(100));
        assert!(!mask(&text).contains("ss"));
    }
}
