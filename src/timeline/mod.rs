//! Turns a journal's events into what happened: steps, owners and an ending. It judges nothing.

mod fact;
mod inside;
mod open_steps;
mod outside;
mod owners;
mod rehearsal;
mod requests;
mod roles;
mod steps;
mod threads;
mod words;
mod work;

pub use fact::{Fact, elapsed, seconds};
pub use inside::{Inside, Watched};
pub use outside::Outside;
pub use owners::{Owner, Owners};
pub use rehearsal::{Exercised, Rehearsal};
pub use requests::RequestCounts;
pub use roles::ProcessRole;
use roles::Roles;
pub use steps::{StepOutcome, TimedStep};
pub use threads::{Threads, rank};
pub use words::{clip, count, holders_in_words, list, span};
pub use work::{Overlaps, WorkItem};

use crate::journal::{
    Begin, Entry, Event, Exit, Key, Launch, Moment, Settings, Supervisor, Trace, Unobserved, last_life, signal_number,
};
use crate::runtimes::{Runtime, UNKNOWN};

/// One shutdown. Times are seconds since it began.
#[derive(Debug)]
pub struct Timeline<'a> {
    /// The service's name.
    pub service: &'a str,
    /// What is known of the service's start.
    pub launch: Option<&'a Launch>,
    /// When the shutdown began, in Unix seconds.
    pub began: f64,
    /// The event that began it.
    pub begin: &'a Begin,
    /// The signal that began it.
    pub signal: Option<&'a str>,
    /// How long it took, or has taken so far.
    pub duration: f64,
    /// How it ended.
    pub conclusion: Conclusion<'a>,
    /// The length of the deadline of ours that ended it.
    pub deadline: Option<f64>,
    /// In the order that they started. A parent comes before its children.
    pub steps: Vec<TimedStep<'a>>,
    /// Who claimed signals.
    pub owners: Owners<'a>,
    /// What the supervisor saw.
    pub outside: Outside<'a>,
    /// What probes and runners saw.
    pub inside: Inside<'a>,
    /// Where threads were while the shutdown was slow.
    pub threads: Threads<'a>,
    pub requests: RequestCounts,
    /// Every writer's settings.
    pub settings: Vec<&'a Settings>,
    /// What could not be watched.
    pub unobserved: Vec<&'a Unobserved>,
    /// The app's own trace.
    pub trace: Option<&'a Trace>,
    /// The app exported its own root span.
    pub root_exported: bool,
    /// Events that a full journal left out.
    pub dropped_events: u64,
    /// Events of the shutdown are missing, so the lack of an event proves nothing.
    pub incomplete: bool,
    /// A probe broke during the shutdown, so it may have missed a fault.
    pub probe_failed: bool,
    /// `end` events that matched no `start`.
    pub stray_ends: usize,
    /// The runtime of the service as a whole.
    pub runtime: &'static Runtime,
    roles: Roles,
    step_index: steps::StepIndex<'a>,
}

/// How a shutdown ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conclusion<'a> {
    /// It has not.
    Open,
    /// Reports stopped midway.
    Lost,
    /// Reports stopped while nobody was there to take them.
    Unheard,
    /// The process ended.
    Exited(&'a Exit),
}

impl<'a> Timeline<'a> {
    /// The shutdown of the last life in `entries`. None if it has not begun.
    pub fn of(entries: &'a [Entry]) -> Option<Self> {
        let entries = last_life(entries);
        let (begin_index, began, begin) = first_begin(entries)?;
        let facts = fact::place(entries, begin_index);
        let roles = Roles::of(entries);
        let mut timeline = Self {
            service: service_name(entries)?,
            launch: launch(entries),
            began,
            begin,
            signal: begin.signal.as_ref().map(|signal| signal.as_str()),
            duration: 0.0,
            conclusion: Conclusion::Open,
            deadline: None,
            steps: Vec::new(),
            owners: Owners::with_roles(entries, &roles),
            outside: Outside::of(&facts, begin_index),
            inside: Inside::of(&facts, begin_index, &roles),
            threads: Threads::of(&facts[begin_index..]),
            requests: RequestCounts::default(),
            settings: Vec::new(),
            unobserved: Vec::new(),
            trace: None,
            root_exported: false,
            dropped_events: 0,
            incomplete: false,
            probe_failed: false,
            stray_ends: 0,
            runtime: &UNKNOWN,
            roles,
            step_index: steps::StepIndex::default(),
        };
        for fact in &facts {
            timeline.take_in(fact, fact.line > begin_index);
        }
        timeline.runtime = timeline.first_known_runtime();
        (timeline.steps, timeline.stray_ends) = steps::assemble(&facts, begin_index, &timeline);
        timeline.step_index = steps::StepIndex::of(&timeline.steps, &timeline.inside);
        timeline.requests = RequestCounts::of(&timeline);
        Some(timeline)
    }

    fn take_in(&mut self, &Fact { at, what, .. }: &Fact<'a, Event>, during_shutdown: bool) {
        if during_shutdown && self.exit().is_none() {
            self.duration = self.duration.max(at);
        }
        match what {
            Event::Settings(settings) => self.settings.push(settings),
            Event::Unobserved(unobserved) => {
                self.unobserved.push(unobserved);
                self.probe_failed |= during_shutdown && unobserved.reason.as_deref() == Some("failed");
            }
            Event::Trace(trace) => self.trace = self.trace.or(Some(trace)),
            Event::Flushed(flushed) => self.root_exported |= flushed.root,
            Event::Dropped(dropped) => {
                self.dropped_events += u64::from(dropped.count);
                self.incomplete |= during_shutdown;
            }
            Event::Deadline(deadline) if during_shutdown => {
                self.deadline = self.deadline.or(Some(seconds(deadline.seconds)));
            }
            // The supervisor saw the real end; the app only announced its own.
            Event::Exit(exit)
                if during_shutdown && self.exit().is_none_or(|first| exit.supervisor && !first.supervisor) =>
            {
                (self.conclusion, self.duration) = (Conclusion::Exited(exit), at);
            }
            Event::Lost(lost) if during_shutdown && self.conclusion == Conclusion::Open => {
                self.conclusion = if lost.unheard { Conclusion::Unheard } else { Conclusion::Lost };
                self.incomplete |= lost.unheard;
            }
            _ => {}
        }
    }

    /// How the process ended, if that is known.
    pub fn exit(&self) -> Option<&'a Exit> {
        match self.conclusion {
            Conclusion::Exited(exit) => Some(exit),
            Conclusion::Open | Conclusion::Lost | Conclusion::Unheard => None,
        }
    }

    /// The exit status as a shell gives it.
    pub fn exit_code(&self) -> Option<i32> {
        let exit = self.exit()?;
        exit.code.or_else(|| Some(128 + signal_number(exit.signal.as_ref()?.as_str())?))
    }

    /// Whether the process is known to have died of SIGKILL.
    pub fn killed(&self) -> bool {
        self.exit_code() == Some(128 + libc::SIGKILL)
    }

    /// Whether the process did not end by itself: a deadline of ours passed, it was killed, or reports stopped.
    pub fn was_cut_off(&self) -> bool {
        self.deadline.is_some() || self.killed() || self.conclusion == Conclusion::Lost
    }

    /// Whether a process is known to have ended by the end of the shutdown.
    pub fn has_gone(&self, process: &Watched) -> bool {
        let pid = Some(process.pid);
        let is_supervised = self.exit().is_some_and(|exit| exit.supervisor);
        let may_be_left_running = !is_supervised || self.outside.process(Moment::Leftover, pid).is_some();
        process.ended_at().is_some() || self.was_cut_off() || pid == self.main_pid() || !may_be_left_running
    }

    /// The steps of a process that the probe watched.
    pub fn steps_of(&self, pid: u32) -> impl Iterator<Item = &TimedStep<'a>> {
        self.step_index.by_process.get(&pid).into_iter().flatten().map(|&position| &self.steps[position])
    }

    /// The position of the step that such a process knows by `id`.
    pub fn step_with_id(&self, pid: Option<u32>, id: Option<&'a Key>) -> Option<usize> {
        self.step_index.by_id.get(&(pid?, id?)).copied()
    }

    /// Whether `check` rehearsed it.
    pub fn is_rehearsal(&self) -> bool {
        self.launch.is_some_and(|launch| launch.supervisor == Some(Supervisor::Check))
    }

    /// The runtime of a process.
    pub fn runtime_of(&self, pid: Option<u32>) -> &'static Runtime {
        self.roles.runtime(pid)
    }

    fn first_known_runtime(&self) -> &'static Runtime {
        let apps = self.inside.apps().map(|app| Some(app.pid));
        let listening = self.owners.all.iter().map(|owner| owner.pid);
        let seen = self.outside.processes.iter().map(|process| process.pid);
        self.runtime_of(apps.chain(listening).chain(seen).find(|&pid| self.runtime_of(pid).is_known()).flatten())
    }

    /// The id of the process that the supervisor started, or that wrote the `launch`.
    pub fn main_pid(&self) -> Option<u32> {
        self.outside.main_pid
    }
}

/// The service that `entries` are about. None until a `launch` or `begin` has been written.
pub fn service_name(entries: &[Entry]) -> Option<&str> {
    let mut names = entries.iter().filter_map(|entry| match &entry.event {
        Event::Launch(Launch { service, .. }) | Event::Begin(Begin { service, .. }) => Some(service.as_deref()),
        _ => None,
    });
    // OpenTelemetry's name for a service that gives none.
    Some(clip(names.next()?.filter(|name| !name.trim().is_empty()).unwrap_or("unknown_service")))
}

fn launch(entries: &[Entry]) -> Option<&Launch> {
    match &entries.first()?.event {
        Event::Launch(launch) => Some(launch),
        _ => None,
    }
}

fn first_begin(entries: &[Entry]) -> Option<(usize, f64, &Begin)> {
    entries.iter().enumerate().find_map(|(index, entry)| match &entry.event {
        Event::Begin(begin) => Some((index, entry.t, begin)),
        _ => None,
    })
}
