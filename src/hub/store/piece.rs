//! A piece of a journal on its way into the store, and why it may be refused.

use std::sync::Arc;

use bytes::Bytes;

use super::Verdict;
use crate::delivery::Part;
use crate::journal::{Line, lines, read_line};

/// As much of a sender's [`Part`] as the store takes at once.
pub struct Piece {
    pub(super) id: String,
    pub(super) offset: usize,
    pub(super) bytes: Bytes,
    pub(super) replace: bool,
    /// The whole lines of `bytes`, each with its length.
    pub(super) lines: Vec<(usize, Line<'static>)>,
    /// On the journal that this piece closes, if the store has asked for it.
    pub(super) verdict: Option<Arc<Verdict>>,
}

impl Piece {
    /// Unless it is empty, it must be [`Self::parsed`] before it is stored.
    pub fn new(part: &Part, verdict: Option<Arc<Verdict>>) -> Self {
        let Part { id, offset, ref bytes, replace } = *part;
        Self { id: id.to_owned(), offset, bytes: bytes.clone(), replace, lines: Vec::new(), verdict }
    }

    pub fn parsed(self) -> Self {
        Self { lines: parse_lines(&self.bytes, self.offset), ..self }
    }
}

/// The last line of a file may lack its line feed. One that is not yet whole waits for the next piece.
///
/// Lines from the journal's start are masked, since a verdict may rest on them. Later ones are read again for that.
pub(super) fn parse_lines(bytes: &[u8], offset: usize) -> Vec<(usize, Line<'static>)> {
    let parse = |bytes: &[u8]| {
        let line = read_line(bytes);
        let Line { entry, problem, .. } = if offset == 0 { line.masked() } else { line };
        (bytes.ends_with(b"\n") || entry.is_some()).then_some((bytes.len(), Line { entry, problem, json: &[] }))
    };
    lines(bytes).filter_map(parse).collect()
}

/// Why a part was not stored.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Rejection {
    #[error("the part starts after the end of what is stored")]
    Gap { length: usize },
    #[error("the part differs from what is stored under this id")]
    Differs { length: usize },
    #[error("a journal may hold 8 MiB")]
    TooLarge,
    #[error("this hub already has 1,000 services")]
    TooManyServices,
    #[error("{0}")]
    Failed(String),
}

impl Rejection {
    /// Its label in `lastgasp_refused_journals_total`.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Gap { .. } | Self::Differs { .. } => "conflict",
            Self::TooLarge => "too_large",
            Self::TooManyServices => "service_limit",
            Self::Failed(_) => "store_failed",
        }
    }
}

impl From<anyhow::Error> for Rejection {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(format!("{error:#}"))
    }
}
