//! Where a runner is in its life.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifecycle {
    /// The app is registering its steps.
    Starting,
    /// The app waits for the shutdown.
    Serving,
    /// The shutdown began during start-up, and the steps wait until that is over.
    Interrupted,
    /// The steps run.
    Stopping,
    /// The deadline has passed with steps left.
    Overdue,
    /// Every step has ended.
    Stopped,
    /// The process is ending, with this status if it is known.
    Exiting(Option<i32>),
}

impl Lifecycle {
    pub fn has_begun(self) -> bool {
        !matches!(self, Self::Starting | Self::Serving)
    }

    /// Whether no step may start any more.
    pub fn is_over(self) -> bool {
        matches!(self, Self::Overdue | Self::Stopped | Self::Exiting(_))
    }
}
