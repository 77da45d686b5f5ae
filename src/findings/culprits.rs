//! Tells a step that is at fault from the parents that only waited for it.

use crate::timeline::{Step, Timeline};

/// The steps that are `at_fault` while none of their descendants is, with their positions.
pub(super) fn innermost<'t, 'a>(
    timeline: &'t Timeline<'a>,
    at_fault: impl Fn(&Step) -> bool,
) -> impl Iterator<Item = (usize, &'t Step<'a>)> {
    let mut explained = vec![false; timeline.steps.len()];
    for (position, step) in timeline.steps.iter().enumerate().rev() {
        if let Some(parent) = step.parent {
            explained[parent] |= explained[position] || at_fault(step);
        }
    }
    timeline.steps.iter().enumerate().filter(move |(position, step)| at_fault(step) && !explained[*position])
}
