//! Takes credentials and personal data out of texts. The rules are in `rules.txt`, and the probes apply them too.

mod line;
#[cfg(test)]
mod probe_tests;
mod rules;
#[cfg(test)]
mod tests;
mod tokens;

use std::borrow::Cow;

pub use line::{mask_line, mask_own_line};
use rules::Kind;
pub use rules::rule_table;

const MASK: &str = "***";

/// Of a longer text, only the two ends are read.
const MAX_SCANNED_CHARS: usize = 4096;

/// Of a longer result, only the two ends are kept. A Python traceback has its message last.
const MAX_KEPT_CHARS: usize = 1024;

/// Shorter values, such as `true`, would mask ordinary words.
const MIN_SECRET_BYTES: usize = 6;

/// Masks and shortens an error or a note. The result depends on `text` alone.
pub fn mask(text: &str) -> String {
    mask_as(Kind::Error, text).into_owned()
}

/// As [`mask`], and also masks the values of this process's secret environment variables.
pub fn mask_own(text: &str) -> String {
    mask(&without_own_secrets(text))
}

/// Masks a request's name, such as `GET /orders/7?key=1`, down to its method and the plain words of its path.
pub fn mask_request(text: &str) -> String {
    mask_as(Kind::Request, text).into_owned()
}

fn mask_as(kind: Kind, text: &str) -> Cow<'_, str> {
    if kind != Kind::Request && is_too_plain_to_match(kind, text) {
        return text.into();
    }
    let scanned = shorten(text.into(), MAX_SCANNED_CHARS, "\0");
    shorten(rules::apply(kind, scanned), MAX_KEPT_CHARS, " [...] ")
}

/// Spares most names, and so most shutdowns, the compiling of any pattern. A test holds it to the rules.
fn is_too_plain_to_match(kind: Kind, text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.:".contains(&byte);
    text.is_empty() || matches!(kind, Kind::Name | Kind::Id) && text.len() < 12 && text.bytes().all(is_plain)
}

fn without_own_secrets(text: &str) -> Cow<'_, str> {
    let mut secrets = Vec::new();
    for (name, value) in std::env::vars_os() {
        let value = value.to_string_lossy();
        if value.len() >= MIN_SECRET_BYTES
            && text.contains(&*value)
            && rules::finds(Kind::Variable, &name.to_string_lossy())
        {
            secrets.push(value.into_owned());
        }
    }
    // One secret may hold another.
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets.iter().fold(text.into(), |text, secret| text.replace(secret, MASK).into())
}

/// Puts `gap` in place of the middle of a text that has more than `limit` characters.
fn shorten<'a>(text: Cow<'a, str>, limit: usize, gap: &str) -> Cow<'a, str> {
    if text.len() <= limit || text.chars().nth(limit).is_none() {
        return text;
    }
    let kept = (limit - gap.len()) / 2;
    let head_end = text.char_indices().nth(kept).map_or(0, |(at, _)| at);
    let tail_start = text.char_indices().nth_back(kept - 1).map_or(0, |(at, _)| at);
    [&text[..head_end], gap, &text[tail_start..]].concat().into()
}
