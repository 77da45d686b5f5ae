//! Writes the two lines that every step has. Through serde they cost four times as much as running the steps.

use std::panic::Location;
use std::time::Duration;

/// A JSON object that is being written. A key is given with its punctuation, such as `,"id":`.
pub(super) struct StepLine<'a>(pub &'a mut Vec<u8>);

impl StepLine<'_> {
    #[inline]
    pub fn raw(&mut self, json: &str) -> &mut Self {
        self.0.extend_from_slice(json.as_bytes());
        self
    }

    #[inline]
    pub fn number(&mut self, key: &str, number: u64) -> &mut Self {
        self.raw(key).raw(itoa::Buffer::new().format(number))
    }

    /// To the microsecond.
    #[inline]
    pub fn seconds(&mut self, key: &str, time: Duration) -> &mut Self {
        self.number(key, time.as_secs());
        // A leading 1 keeps the fraction's zeros, and then makes way for the point.
        let point = self.0.len();
        self.number("", 1_000_000 + u64::from(time.subsec_micros()));
        self.0[point] = b'.';
        self
    }

    #[inline]
    pub fn text(&mut self, key: &str, text: &str) -> &mut Self {
        self.raw(key);
        serde_json::to_writer(&mut *self.0, text).expect("a Vec takes any write");
        self
    }
}

/// A place in the source as journals spell it.
pub(super) fn file_and_line(at: &Location) -> String {
    format!("{}:{}", at.file(), at.line())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn any_values_read_back_as_they_were_written() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..500 {
            let micros = random.u64(..10_u64.pow(15)) >> random.u32(..50);
            let letters = ['a', '"', '\\', '\n', '\0', 'é', '/', '🦀'];
            let text: String = (0..random.usize(..9)).map(|_| random.choice(letters).unwrap()).collect();
            let id = random.u64(..);

            let mut bytes = Vec::new();
            let mut line = StepLine(&mut bytes);
            line.seconds(r#"{"t":"#, Duration::from_micros(micros))
                .text(r#","a":"#, &text)
                .number(r#","id":"#, id)
                .raw("}");
            let read: Value = serde_json::from_slice(&bytes).unwrap();
            assert_eq!(read, json!({"t": micros as f64 / 1e6, "a": text, "id": id}));
        }
    }
}
