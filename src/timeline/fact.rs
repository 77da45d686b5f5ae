//! An event, placed in its shutdown.

/// Something that happened, when and where.
#[derive(Debug)]
pub struct Fact<'a, T> {
    /// Seconds since the shutdown began; negative before it.
    pub at: f64,
    /// Its place in the journal. Writers' clocks differ in precision, so only this gives the order.
    pub line: usize,
    /// The process.
    pub pid: Option<u32>,
    /// What happened.
    pub what: &'a T,
}

impl<T> Fact<'_, T> {
    /// `what`, at the same time and place.
    pub(super) fn of<'a, U>(&self, what: &'a U) -> Fact<'a, U> {
        Fact { at: self.at, line: self.line, pid: self.pid, what }
    }
}
