//! Finds the keys and values in a line of JSON. A parser would not say where they stand, and would stop at a fault.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Token {
    /// An object or a list starts.
    Open,
    Close,
    /// A field's name, with its quotes.
    Key,
    /// Any other string, with its quotes.
    Text,
    Number,
}

pub(super) struct Tokens<'a> {
    line: &'a [u8],
    at: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(line: &'a [u8]) -> Self {
        Self { line, at: 0 }
    }

    fn rest(&self) -> &'a [u8] {
        self.line.get(self.at..).unwrap_or_default()
    }

    fn finish_string(&mut self) -> Token {
        while let Some(distance) = self.rest().iter().position(|byte| matches!(byte, b'"' | b'\\')) {
            self.at += distance + 1;
            if self.line[self.at - 1] == b'"' {
                return if self.rest().trim_ascii_start().starts_with(b":") { Token::Key } else { Token::Text };
            }
            self.at += 1;
        }
        self.at = self.line.len();
        Token::Text
    }

    fn finish_number(&mut self) -> Token {
        self.at += self
            .rest()
            .iter()
            .take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-'))
            .count();
        Token::Number
    }
}

impl Iterator for Tokens<'_> {
    type Item = (Token, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let start = self.at;
            let byte = *self.line.get(start)?;
            self.at += 1;
            let token = match byte {
                b'{' | b'[' => Token::Open,
                b'}' | b']' => Token::Close,
                b'"' => self.finish_string(),
                b'0'..=b'9' | b'-' => self.finish_number(),
                _ => continue,
            };
            return Some((token, start..self.at));
        }
    }
}
