//! How large a journal may grow, and how long it is kept.

/// The most that a journal may hold.
pub const MAX_JOURNAL_BYTES: usize = 8 << 20;

/// The most that one line may hold.
pub const MAX_LINE_BYTES: usize = 64 << 10;

/// The most that the journals in one store may hold together.
pub const MAX_STORED_BYTES: usize = 512 << 20;

/// How long a hub keeps a journal's id and an idle series.
pub const RETENTION: std::time::Duration = std::time::Duration::from_secs(30 * 86_400);

/// What a life may write before its shutdown.
pub const START_UP_BYTES: usize = 1 << 20;
/// What the routine events of a shutdown may add to that.
pub const ROUTINE_BYTES: usize = 6 << 20;
/// What its vital events may add. The last 64 KiB are for the framing ones.
pub const VITAL_BYTES: usize = MAX_JOURNAL_BYTES - START_UP_BYTES - ROUTINE_BYTES - MAX_LINE_BYTES;

/// Which events a journal leaves out first as it fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    Routine,
    /// A failure, or a part of the ending.
    Vital,
    /// It begins or closes a life or a shutdown.
    Framing,
}
