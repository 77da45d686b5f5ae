//! "This uses that": orders between two steps, and the check that they can be kept.

use std::collections::{BTreeSet, HashSet};

use super::plan::{Member, Plan, ROOT, Rank};
use super::planned::{Cell, StepState};
use crate::runner::{Disposed, Error};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Boundary {
    Start(Member),
    End(Member),
}

impl Plan {
    /// Makes `used` wait for `user`.
    pub fn add_use(&mut self, user: &Cell, used: &Cell) -> Result<(), Error> {
        let user_phase = self.phase_position(user)?;
        let used_phase = self.phase_position(used)?;
        if user_phase > used_phase {
            return Err(Error::ContradictsPhases {
                user: user.name.to_string(),
                user_phase: self.phases[user_phase].0.name(),
                used: used.name.to_string(),
                used_phase: self.phases[used_phase].0.name(),
            });
        }
        if user_phase == used_phase {
            if self.starts_before_end_of(used.id.index, user.id.index) {
                return Err(Error::Cycle { user: user.name.to_string(), used: used.name.to_string() });
            }
            self.uses.insert((user.id.index, used.id.index));
            self.used_by.insert((used.id.index, user.id.index));
        }
        Ok(())
    }

    fn phase_position(&mut self, cell: &Cell) -> Result<usize, Disposed> {
        let waiting = self.step(cell.id).filter(|step| step.state == StepState::Waiting).map(|step| step.place.parent);
        let phase = waiting.filter(|&group| !self.is_stopping(group)).and_then(|group| self.lineage(group).last());
        self.phases.iter().position(|&(_, group)| Some(group) == phase).ok_or_else(|| Disposed::new(&cell.name))
    }

    /// Searches backwards from `later`, which is usually new and so has little before it.
    fn starts_before_end_of(&self, earlier: usize, later: usize) -> bool {
        let mut open = vec![Boundary::End(Member::Step(later))];
        let mut seen = HashSet::new();
        while let Some(boundary) = open.pop() {
            if boundary == Boundary::Start(Member::Step(earlier)) {
                return true;
            }
            if seen.insert(boundary) {
                self.add_boundaries_before(boundary, &mut open);
            }
        }
        false
    }

    fn add_boundaries_before(&self, boundary: Boundary, before: &mut Vec<Boundary>) {
        let place = match boundary {
            Boundary::End(member) => {
                if let Member::Group(group) = member {
                    before.extend(self.groups[group].waiting.values().copied().map(Boundary::End));
                }
                return before.push(Boundary::Start(member));
            }
            Boundary::Start(Member::Step(step)) => {
                before.extend(partners(&self.used_by, step).map(|user| Boundary::End(Member::Step(user))));
                self.steps[step].place
            }
            Boundary::Start(Member::Group(group)) => self.groups[group].place,
        };
        if place.parent != ROOT {
            let earlier = self.groups[place.parent].waiting.range(..Rank { wave: place.rank.wave, serial: 0 }).rev();
            let last_wave = earlier.clone().next().map(|(rank, _)| rank.wave);
            let last = earlier.take_while(|(rank, _)| Some(rank.wave) == last_wave);
            before.extend(last.map(|(_, &member)| Boundary::End(member)));
            before.push(Boundary::Start(Member::Group(place.parent)));
        }
    }

    /// Whether a user of `step` is on its way out. A scope that stops alone does not wait for users that live on.
    pub fn is_held(&self, step: usize) -> bool {
        !self.used_by.is_empty()
            && partners(&self.used_by, step)
                .map(|user| &self.steps[user])
                .any(|user| user.state != StepState::Waiting || self.is_stopping(user.place.parent))
    }

    /// Forgets the orders of a step that has ended, and gives the steps that it used.
    pub fn remove_uses(&mut self, step: usize) -> Vec<usize> {
        if self.uses.is_empty() {
            return Vec::new();
        }
        let used: Vec<usize> = partners(&self.uses, step).collect();
        let users: Vec<usize> = partners(&self.used_by, step).collect();
        for (user, used) in used.iter().map(|&used| (step, used)).chain(users.into_iter().map(|user| (user, step))) {
            self.uses.remove(&(user, used));
            self.used_by.remove(&(used, user));
        }
        used
    }
}

pub(super) fn partners(pairs: &BTreeSet<(usize, usize)>, step: usize) -> impl Iterator<Item = usize> {
    pairs.range((step, 0)..=(step, usize::MAX)).map(|&(_, partner)| partner)
}
