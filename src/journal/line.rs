//! Reads one line of a journal, and says what is wrong with one that cannot be read.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Entry, Event, MAX_LINE_BYTES, mask_line};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// Later than this (the year 2286), `t` is milliseconds or nonsense.
const LATEST_TIME: f64 = 1e10;
/// A sender passes on this and the problem in place of a line that it could not read, which may hold anything.
pub(super) const STAND_IN: &str = "? ";
const MAX_PROBLEM_BYTES: usize = 120;

/// What one line held. A blank line has neither entry nor problem; a whole entry behind a torn one has both.
#[derive(Debug, Default)]
pub struct Line<'a> {
    pub entry: Option<Entry>,
    /// The bytes of that entry.
    pub json: &'a [u8],
    /// What could not be read. It never quotes a value.
    pub problem: Option<String>,
}

impl Line<'_> {
    /// The same line, with every text of its entry masked.
    #[must_use]
    pub fn masked(mut self) -> Self {
        if self.entry.is_some()
            && let Cow::Owned(masked) = mask_line(self.json)
        {
            self.entry = read_line(&masked).entry;
        }
        self
    }
}

/// The lines of `bytes`, each with its line feed if it has one.
pub fn lines(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let length = memchr::memchr(b'\n', bytes).map_or(bytes.len(), |at| at + 1);
        bytes.split_off(..length).filter(|line| !line.is_empty())
    })
}

/// Reads one line.
pub fn read_line(line: &[u8]) -> Line<'_> {
    let json = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii();
    if json.is_empty() {
        return Line::default();
    }
    if json.len() > MAX_LINE_BYTES {
        return Line { problem: Some("it is longer than 64 KiB".to_owned()), ..Line::default() };
    }
    match decode(json) {
        Ok(entry) => Line { entry: Some(entry), json, problem: None },
        Err(problem) => {
            // A writer that died in mid-line leaves no line feed, so the next writer's entry follows on this line.
            let next = memchr::memmem::rfind(&json[1..], br#"{"t":"#).map_or(&[][..], |at| &json[at + 1..]);
            Line { entry: decode(next).ok(), json: next, problem: Some(problem) }
        }
    }
}

fn decode(line: &[u8]) -> Result<Entry, String> {
    let text = super::text_of(line);
    if let Some(problem) = text.strip_prefix(STAND_IN) {
        return Err(super::mask(&problem[..problem.floor_char_boundary(MAX_PROBLEM_BYTES)]));
    }
    if !line.starts_with(b"{") {
        return Err(if line.contains(&0) { "it is not UTF-8 text" } else { "it is not a JSON object" }.to_owned());
    }
    let entry = match decode_strictly(&text) {
        Ok(entry) if entry.event != Event::Unknown => entry,
        _ => decode_leniently(serde_json::from_str(&text).map_err(|_| "it is not whole JSON")?)?,
    };
    if (0.0..LATEST_TIME).contains(&entry.t) { Ok(entry) } else { Err("`t` is not Unix seconds".to_owned()) }
}

/// The fields that every line may have.
#[derive(Deserialize)]
struct Head<'a> {
    t: f64,
    event: &'a str,
    mono: Option<f64>,
    #[serde(default, deserialize_with = "super::key::pid")]
    pid: Option<u32>,
}

/// Reads a line as our own writers write it.
fn decode_strictly(line: &str) -> serde_json::Result<Entry> {
    let Head { t, event, mono, pid } = serde_json::from_str(line)?;
    // serde copies a line twice to learn its event. These three are nearly all of a long journal.
    let event = match event {
        "start" => Event::Start(serde_json::from_str(line)?),
        "end" => Event::End(serde_json::from_str(line)?),
        "work" => Event::Work(serde_json::from_str(line)?),
        _ => return serde_json::from_str(line),
    };
    Ok(Entry { t, event, mono, pid })
}

/// Reads a line as people write it by hand.
fn decode_leniently(mut fields: Map<String, Value>) -> Result<Entry, String> {
    match fields.get_mut("event") {
        Some(Value::String(name)) => name.make_ascii_lowercase(),
        Some(_) => return Err("`event` must be text".to_owned()),
        None => {}
    }
    // A language with one type of number writes the exit status 0 as `0.0`.
    for value in fields.values_mut() {
        if let Some(number) = value.as_f64().filter(|number| value.is_f64() && number.fract() == 0.0) {
            *value = (number as i64).into();
        }
    }
    Entry::deserialize(&fields).map_err(|error| name_the_field(&fields, &error))
}

/// serde does not say which field of a flattened enum is wrong, so each is tried alone.
fn name_the_field(fields: &Map<String, Value>, error: &serde_json::Error) -> String {
    let missing = |error: &serde_json::Error| error.to_string().strip_prefix("missing field ").map(str::to_owned);
    if let Some(field) = missing(error) {
        return format!("{field} is missing");
    }
    for (name, value) in fields {
        let mut alone = json!({"t": 0, "event": fields.get("event")});
        alone[name] = value.clone();
        let Err(error) = Entry::deserialize(&alone) else { continue };
        if missing(&error).is_none() {
            return format!("`{name}` must be {}", expected(&error));
        }
    }
    "a field has the wrong type".to_owned()
}

/// What the parser wanted. The rest of its message quotes the value, which may hold anything.
fn expected(error: &serde_json::Error) -> &'static str {
    match error.to_string().rsplit_once("expected ").map_or("", |(_, wanted)| wanted) {
        "f64" => "a number",
        "u16" | "u32" | "u64" | "i32" => "a whole number",
        "a string" => "text",
        "a boolean" => "true or false",
        "a sequence" => "a list",
        "a string or a whole number" => "text or a whole number",
        _ => "of another type",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journal::Ending;

    #[test]
    fn a_problem_names_the_field_and_never_its_value() {
        for (line, problem) in [
            (r#"{"event":"exit"}"#, "`t` is missing"),
            (r#"{"t":1}"#, "`event` is missing"),
            (r#"{"t":1,"event":7}"#, "`event` must be text"),
            (r#"{"t":"noon","event":"exit"}"#, "`t` must be a number"),
            (r#"{"t":1798884000000,"event":"exit"}"#, "`t` is not Unix seconds"),
            (r#"{"t":1,"event":"start","name":"db"}"#, "`component` is missing"),
            (r#"{"t":1,"event":"start","component":"db","timeout":"5s"}"#, "`timeout` must be a number"),
            (r#"{"t":1,"event":"exit","code":"hunter2"}"#, "`code` must be a whole number"),
            (r#"{"t":1,"event":"end","abandoned":"yes"}"#, "`abandoned` must be true or false"),
        ] {
            assert_eq!(read_line(line.as_bytes()).problem.as_deref(), Some(problem), "{line}");
        }
    }

    #[test]
    fn an_event_and_its_outcome_may_be_in_capitals() {
        let entry = read_line(br#"{"t":1,"event":"END","component":"db","outcome":"OK"}"#).entry.unwrap();
        assert!(matches!(entry.event, Event::End(end) if end.outcome == Ending::Ok));
    }
}
