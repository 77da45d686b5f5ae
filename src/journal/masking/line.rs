//! Masks every text of a journal's line, by the name of its field.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::ops::Range;

use super::rules::{Kind, finds};
use super::tokens::{Token, Tokens};
use super::{MASK, mask_as, without_own_secrets};

/// Masks every string in one line of a journal, at any depth, in unknown events and fields too.
///
/// All other bytes stay as they are, and masking the result again changes nothing.
pub fn mask_line(line: &[u8]) -> Cow<'_, [u8]> {
    mask_values(line, |text| text.into())
}

/// As [`mask_line`], and also takes the values of this process's secret environment variables out of errors.
pub fn mask_own_line(line: &[u8]) -> Cow<'_, [u8]> {
    mask_values(line, without_own_secrets)
}

/// What becomes of a field's value.
#[derive(Clone, Copy, PartialEq)]
enum Treatment {
    /// It names the journal, the service or a trace.
    Whole,
    /// It is masked as this kind of text.
    Text(Kind),
    /// The same, but it tells things apart, so two values must not become one.
    Distinct(Kind),
    /// Nothing in it stays.
    Secret,
}

/// None for a field that this release does not know.
fn known_field<'a>(field: &[u8], event: impl Fn() -> &'a [u8], is_nested: bool) -> Option<Treatment> {
    Some(match field {
        b"id" | b"instance" | b"version" if !is_nested && event() == b"launch" => Treatment::Whole,
        b"service" | b"trace_id" | b"span_id" | b"span" if !is_nested => Treatment::Whole,
        b"id" | b"owner" | b"parent" | b"within" | b"step" | b"work" | b"waiting" | b"replaces" | b"version" => {
            Treatment::Distinct(Kind::Id)
        }
        b"component" | b"hook" | b"instance" => Treatment::Distinct(Kind::Name),
        b"error" | b"note" | b"why" | b"detail" => Treatment::Text(Kind::Error),
        b"name" if matches!(event(), b"work" | b"request") => Treatment::Text(Kind::Job),
        b"name" | b"label" | b"function" | b"at" | b"via" | b"package" | b"program" | b"script" | b"what" | b"call"
        | b"target" | b"open" | b"launcher" | b"node" | b"node_env" => Treatment::Text(Kind::Name),
        b"event" | b"outcome" | b"state" | b"kind" | b"form" | b"role" | b"reason" | b"how" | b"when" | b"source"
        | b"resource" | b"runtime" | b"supervisor" | b"signal" | b"handles_signal" | b"stopped" | b"code" => {
            Treatment::Text(Kind::Name)
        }
        // These hold numbers. They are listed so that no rule is asked about them on every line.
        b"t" | b"mono" | b"pid" | b"v" | b"duration" | b"timeout" | b"count" | b"status" => Treatment::Text(Kind::Name),
        _ => return None,
    })
}

fn mask_values(line: &[u8], prepare_error: fn(&str) -> Cow<'_, str>) -> Cow<'_, [u8]> {
    let event = LazyCell::new(|| event_name(line));
    let mut edited = Edited { line, bytes: Vec::new(), copied: 0 };
    let mut enclosing = Vec::new();
    let mut treatment = Treatment::Text(Kind::Error);
    for (token, range) in Tokens::new(line) {
        match token {
            Token::Open => enclosing.push(treatment),
            Token::Close => treatment = enclosing.pop().unwrap_or(treatment),
            Token::Key => {
                let known = known_field(contents(&line[range.clone()]), || *event, enclosing.len() > 1);
                treatment = known.unwrap_or_else(|| {
                    let field = decode(&line[range.clone()]);
                    // A map's keys may be data too.
                    edited.replace(range, &field, &mask_distinct(Kind::Name, &field));
                    if finds(Kind::Field, &field) { Treatment::Secret } else { Treatment::Text(Kind::Error) }
                });
                if enclosing.last() == Some(&Treatment::Secret) {
                    treatment = Treatment::Secret;
                }
            }
            Token::Number if treatment == Treatment::Secret => edited.replace(range, "", MASK),
            Token::Number => {}
            Token::Text => {
                let text = decode(&line[range.clone()]);
                match treatment {
                    Treatment::Whole => {}
                    Treatment::Secret => edited.replace(range, &text, MASK),
                    Treatment::Distinct(kind) => edited.replace(range, &text, &mask_distinct(kind, &text)),
                    Treatment::Text(Kind::Error) => {
                        edited.replace(range, &text, &mask_as(Kind::Error, &prepare_error(&text)));
                    }
                    Treatment::Text(Kind::Job) if is_request(&text) => {
                        edited.replace(range, &text, &mask_as(Kind::Request, &text));
                    }
                    Treatment::Text(kind) => edited.replace(range, &text, &mask_as(kind, &text)),
                }
            }
        }
    }
    edited.finish()
}

/// A name that lost something gains a short digest of what it was, so that two components do not read as one.
fn mask_distinct(kind: Kind, text: &str) -> Cow<'_, str> {
    // `7` and `"7"` are the same key.
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        return text.into();
    }
    let masked = mask_as(kind, text);
    if masked == text {
        return masked;
    }
    let digest = crate::journal::digest(text.as_bytes()) as u32;
    mask_as(kind, &format!("{masked} #{digest:08x}")).into_owned().into()
}

/// Whether `name` is a path or a URL, alone or after a method.
fn is_request(name: &str) -> bool {
    let target = name.trim_start_matches(|letter: char| letter.is_ascii_uppercase() || letter == '-');
    name.starts_with('/') || [" /", " http://", " https://"].iter().any(|start| target.starts_with(start))
}

fn event_name(line: &[u8]) -> &[u8] {
    let mut depth = 0;
    let mut is_next = false;
    for (token, range) in Tokens::new(line) {
        match token {
            Token::Text if is_next => return contents(&line[range]),
            Token::Open => depth += 1,
            Token::Close => depth -= 1,
            _ => {}
        }
        is_next = token == Token::Key && depth == 1 && contents(&line[range]) == b"event";
    }
    b""
}

fn contents(quoted: &[u8]) -> &[u8] {
    let opened = &quoted[1..];
    opened.strip_suffix(b"\"").unwrap_or(opened)
}

fn decode(quoted: &[u8]) -> Cow<'_, str> {
    let text = contents(quoted);
    if text.contains(&b'\\')
        && let Ok(unescaped) = serde_json::from_str::<String>(&String::from_utf8_lossy(quoted))
    {
        return unescaped.into();
    }
    crate::journal::text_of(text)
}

/// A line with some of its values replaced. It is copied only if there are any.
struct Edited<'a> {
    line: &'a [u8],
    bytes: Vec<u8>,
    copied: usize,
}

impl<'a> Edited<'a> {
    fn replace(&mut self, range: Range<usize>, old: &str, new: &str) {
        if old != new {
            self.bytes.extend_from_slice(&self.line[self.copied..range.start]);
            serde_json::to_writer(&mut self.bytes, new).expect("a Vec takes any write");
            self.copied = range.end;
        }
    }

    fn finish(mut self) -> Cow<'a, [u8]> {
        if self.copied == 0 {
            return self.line.into();
        }
        self.bytes.extend_from_slice(&self.line[self.copied..]);
        self.bytes.into()
    }
}
