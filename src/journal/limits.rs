//! How large a journal may grow, and how long it is kept.

/// The most that a journal may hold.
pub const MAX_JOURNAL_BYTES: usize = 8 << 20;

/// The most that one line may hold.
pub const MAX_LINE_BYTES: usize = 64 << 10;

/// The most that the journals in one store may hold together.
pub const MAX_STORED_BYTES: usize = 512 << 20;

/// How long a hub keeps a journal's id and an idle series.
pub const RETENTION: std::time::Duration = std::time::Duration::from_secs(30 * 86_400);

/// Reloads stop here, so that they cannot crowd out the shutdown.
const BEFORE_SHUTDOWN_BYTES: usize = MAX_JOURNAL_BYTES / 2;

/// Steps stop here, so that the ending always fits.
const BEFORE_ENDING_BYTES: usize = MAX_JOURNAL_BYTES - MAX_LINE_BYTES;

/// Whether a journal may grow to `length` bytes by an event that is not [framing](super::Event::is_framing).
pub fn has_room(length: usize, begun: bool) -> bool {
    length <= if begun { BEFORE_ENDING_BYTES } else { BEFORE_SHUTDOWN_BYTES }
}
