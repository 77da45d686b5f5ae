//! Takes journals in. What grows with a journal's size is done here, off the store's thread, so that no sender waits
//! for another's journal.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::Hub;
use super::store::{Appended, Piece, Rejection, Stored, Verdict};
use super::store_thread::Command;
use crate::delivery::{Part, SendError, Sink};
use crate::journal::MAX_JOURNAL_BYTES;

/// A larger part is stored in pieces, and other senders have their turn in between.
const MAX_PIECE_BYTES: usize = 64 << 10;

/// Parsing this much takes less time than handing it to another thread.
const PARSED_AT_ONCE_BYTES: usize = 8 << 10;

const LARGE_JOURNAL_BYTES: usize = 1 << 20;

/// A sender that waits for its verdict is not silent, and the store is told so this often.
const HEARTBEAT: Duration = Duration::from_millis(200);

impl Hub {
    /// Stores a part of a journal, and gives the journal's length once that is on disk and any shutdown is counted.
    pub(super) async fn append(&self, part: Part<'_>) -> Result<usize, Rejection> {
        self.append_in_pieces(part).await.inspect_err(|rejection| self.health.refuse(rejection.reason()))
    }

    async fn append_in_pieces(&self, mut part: Part<'_>) -> Result<usize, Rejection> {
        if part.offset.saturating_add(part.bytes.len()) > MAX_JOURNAL_BYTES {
            return Err(Rejection::TooLarge);
        }
        while part.bytes.len() > MAX_PIECE_BYTES {
            let whole_lines = memchr::memrchr(b'\n', &part.bytes[..MAX_PIECE_BYTES]);
            let cut = whole_lines.map_or(MAX_PIECE_BYTES, |at| at + 1);
            let first = Part { bytes: part.bytes.split_to(cut), ..part };
            self.append_piece(&first).await?;
            part.offset += cut;
            part.replace = false;
        }
        self.append_piece(&part).await
    }

    /// A piece that closes a long journal is offered twice: the second time with the verdict, so that one transaction
    /// stores and counts it.
    async fn append_piece(&self, part: &Part<'_>) -> Result<usize, Rejection> {
        let mut verdict = None;
        loop {
            let mut piece = Piece::new(part, verdict.clone());
            if part.bytes.len() <= PARSED_AT_ONCE_BYTES {
                piece = piece.parsed();
            } else {
                piece = spawn_blocking(|| piece.parsed()).await.map_err(anyhow::Error::from)?;
            }
            let stored = match self.offer(piece).await? {
                Appended::Length(length) => {
                    if verdict.is_some() {
                        spawn_blocking(|| drop(verdict));
                    }
                    return Ok(length);
                }
                Appended::NeedsVerdict(stored) => stored,
            };
            let mut judging = pin!(self.judge(*stored));
            verdict = loop {
                match timeout(HEARTBEAT, &mut judging).await {
                    Ok(judged) => break Some(Arc::new(judged?)),
                    Err(_) => self.offer(Piece::new(&Part { bytes: Bytes::new(), ..*part }, None)).await?,
                };
            };
        }
    }

    async fn offer(&self, piece: Piece) -> Result<Appended, Rejection> {
        self.ask(|answer| Command::Append(piece, answer)).await?
    }

    /// Closes the silent shutdowns that are too long to be judged on the store's thread.
    pub(super) async fn close_silent(self, mut silent: UnboundedReceiver<Stored>) {
        while let Some(stored) = silent.recv().await {
            let key = stored.key;
            let verdict = self.judge(stored).await.ok();
            // After a failure the store offers the shutdown again.
            let _ = self.change(move |store| store.close_judged(key, verdict.as_ref()).map(|()| verdict)).await;
        }
    }

    async fn judge(&self, stored: Stored) -> Result<Verdict> {
        let _turn = self.judges[usize::from(stored.length() > LARGE_JOURNAL_BYTES)].acquire().await;
        self.read(stored, |stored| stored.verdict()).await
    }

    /// Loads a journal bit by bit, and gives it to `work` on a thread of its own.
    pub(super) async fn read<T: Send + 'static>(
        &self,
        mut stored: Stored,
        work: impl FnOnce(Stored) -> T + Send + 'static,
    ) -> Result<T> {
        while !stored.is_loaded() {
            stored = self.with(|store| store.load_more(stored)).await?;
        }
        Ok(spawn_blocking(|| work(stored)).await?)
    }
}

impl Sink for Hub {
    async fn send(&self, part: Part<'_>) -> Result<(), SendError> {
        self.append(part).await.map(drop).map_err(|rejection| match rejection {
            Rejection::Gap { .. } => SendError::Gap,
            Rejection::Differs { .. } => SendError::Differs,
            Rejection::Failed(_) => SendError::Failed(rejection.to_string()),
            Rejection::TooLarge | Rejection::TooManyServices => SendError::Refused(rejection.to_string()),
        })
    }
}
