//! What stopped one process of the service.

use std::fmt::{self, Display, Formatter};

use super::prelude::*;

/// Shown, it starts a sentence.
#[derive(Clone, Copy)]
pub(super) enum ProcessEnd<'t> {
    /// With what it said as it left.
    Exited(Option<&'t Leaving>),
    /// It is still running, but its parent has gone.
    LeftByParent,
    /// A process manager's own limit ran out.
    KilledByParent {
        name: Option<&'t str>,
        limit: f64,
    },
    Killed,
    Lost,
}

impl<'t> ProcessEnd<'t> {
    pub(super) fn of(timeline: &'t Timeline<'t>, pid: Option<u32>) -> Self {
        let process = timeline.inside.probed(pid);
        if let Some(leaving) = process.and_then(|process| process.leaving.as_ref()) {
            return Self::Exited(Some(leaving.what));
        }
        if let Some(process) = process
            && let Some(kill) = process.killed_by()
        {
            let script = timeline.inside.probed(kill.pid).and_then(|parent| parent.probe?.script.as_deref());
            let name = script.and_then(|script| script.rsplit('/').next()).map(clip);
            let asked = process.kills.iter().find(|asked| asked.line < kill.line).map_or(0.0, |asked| asked.at);
            return Self::KilledByParent { name, limit: seconds(kill.at - asked) };
        }
        if pid.is_some() && timeline.outside.process(Moment::Leftover, pid).is_some() {
            Self::LeftByParent
        } else if timeline.conclusion == Conclusion::Lost {
            Self::Lost
        } else if timeline.killed() {
            Self::Killed
        } else {
            Self::Exited(None)
        }
    }

    /// The name of the parent that killed it.
    pub(super) fn killer(&self) -> &'t str {
        match self {
            Self::KilledByParent { name: Some(name), .. } => name,
            _ => "its parent",
        }
    }
}

impl Display for ProcessEnd<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(leaving) => match leaving.and_then(exit_place) {
                Some(place) => write!(out, "The process exited at {place}"),
                None => write!(out, "The process exited"),
            },
            Self::LeftByParent => write!(out, "The app's parent exited"),
            Self::KilledByParent { name, limit } => {
                write!(out, "{} killed the process after {}", name.unwrap_or("Its parent"), span(*limit))
            }
            Self::Killed => write!(out, "The process was killed"),
            Self::Lost => write!(out, "Reports stopped"),
        }
    }
}
