//! What a rule is made of. It finds typed faults; their wording and their fix come afterwards.

use super::Severity;
use crate::journal::Frame;
use crate::runtimes::Advice;
use crate::timeline::{TimedStep, Timeline};

pub(super) struct Rule {
    pub code: &'static str,
    pub severity: Severity,
    /// What its sightings rest on, unless they say otherwise.
    pub basis: Basis,
    pub find: for<'t> fn(&'t Timeline<'t>, &Earlier) -> Vec<Sighting<'t>>,
}

/// How much of the journal a conclusion needs. One whose evidence is missing is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Basis {
    /// Events that are there.
    Seen,
    /// That an event has not come so far, which a journal with gaps cannot show.
    NotYet,
    /// That an event never came, which also needs the shutdown to be over.
    Never,
}

/// The codes that the rules before this one have found, so that it can leave out what they explain.
#[derive(Default)]
pub(super) struct Earlier {
    pub codes: Vec<&'static str>,
    pub has_error: bool,
}

impl Earlier {
    pub fn has(&self, rule: &Rule) -> bool {
        self.codes.contains(&rule.code)
    }
}

/// One way in which a shutdown goes wrong, with the facts that show it.
pub(super) trait Fault {
    /// What happened, where, and the measured figure.
    fn message(&self, timeline: &Timeline) -> String;

    fn advice(&self) -> Advice;

    /// What stands for the `{}` in the advice.
    fn advice_detail(&self, _: &Timeline) -> String {
        String::new()
    }

    /// Where it happened, innermost first.
    fn stack(&self, _: &Timeline) -> Vec<Frame> {
        Vec::new()
    }

    /// Whether it is what kept the process from ending, in a shutdown that was cut off.
    fn held_the_exit(&self) -> bool {
        false
    }
}

/// A fault, and where it was found.
pub(super) struct Sighting<'t> {
    pub fault: Box<dyn Fault + 't>,
    /// The process whose runtime words the fix. None for the service as a whole.
    pub pid: Option<u32>,
    pub component: Option<&'t str>,
    pub step: Option<usize>,
    pub basis: Option<Basis>,
}

impl<'t> Sighting<'t> {
    pub fn of(fault: impl Fault + 't) -> Self {
        Self { fault: Box::new(fault), pid: None, component: None, step: None, basis: None }
    }

    pub fn in_process(self, pid: impl Into<Option<u32>>) -> Self {
        Self { pid: pid.into(), ..self }
    }

    pub fn about(self, component: &'t str) -> Self {
        Self { component: Some(component), ..self }
    }

    pub fn in_step(self, timeline: &Timeline<'t>, position: usize) -> Self {
        let step = &timeline.steps[position];
        Self { step: Some(position), ..self.about(step.name()).in_process(step.pid) }
    }

    pub fn resting_on(self, basis: Basis) -> Self {
        Self { basis: Some(basis), ..self }
    }
}

/// The steps that are `at_fault` while none of their descendants is, with their positions. A parent only waited.
pub(super) fn innermost<'t>(
    timeline: &'t Timeline<'t>,
    at_fault: impl Fn(&TimedStep) -> bool,
) -> impl Iterator<Item = (usize, &'t TimedStep<'t>)> {
    let mut explained = vec![false; timeline.steps.len()];
    for (position, step) in timeline.steps.iter().enumerate().rev() {
        if let Some(parent) = step.parent {
            explained[parent] |= explained[position] || at_fault(step);
        }
    }
    timeline.steps.iter().enumerate().filter(move |(position, step)| at_fault(step) && !explained[*position])
}
