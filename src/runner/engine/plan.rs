//! The tree of phases, scopes and steps that have not ended yet.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use slab::Slab;
use tokio::sync::SetOnce;

use super::planned::{Cell, Id, PlannedStep};
use crate::runner::drain::Drain;
use crate::runner::phase::Phases;
use crate::runner::{Disposed, Error, Phase, Summary};

/// The group that holds the phases.
pub const ROOT: usize = 0;

pub type DisposeListener = Arc<dyn Fn(&str) + Send + Sync>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Member {
    Step(usize),
    Group(usize),
}

/// Sorts the members of a group. Those of one `wave` stop concurrently.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub wave: u64,
    pub serial: u64,
}

/// Where a step or group is in the tree.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub parent: usize,
    pub rank: Rank,
    /// Its turn has come: it has left its parent's `waiting` and counts in `running`.
    pub released: bool,
}

/// The root, a phase or a scope.
#[derive(Default)]
pub struct Group {
    pub place: Place,
    pub name: String,
    pub phase: Option<Phase>,
    pub in_order: bool,
    pub timeout: Option<Duration>,
    pub reserve: Duration,
    /// The user has set the reserve.
    pub is_reserve_fixed: bool,
    pub waiting: BTreeMap<Rank, Member>,
    pub running: usize,
    /// When it began to stop.
    pub opened: Option<Instant>,
    pub alarm: Option<Instant>,
    pub listeners: Vec<DisposeListener>,
    pub ended: Vec<Arc<Cell>>,
    pub summary: Arc<SetOnce<Summary>>,
}

/// What a step or scope is added to.
#[derive(Clone, Copy)]
pub enum Parent<'a> {
    Phase(Phase),
    Scope(Id, &'a str),
}

#[derive(Default)]
pub struct Plan {
    pub steps: Slab<PlannedStep>,
    pub groups: Slab<Group>,
    /// Each phase and its group, first to last. These groups are never removed.
    pub phases: Vec<(Phase, usize)>,
    /// Pairs of steps, (user, used), and the same pairs reversed.
    pub uses: BTreeSet<(usize, usize)>,
    pub used_by: BTreeSet<(usize, usize)>,
    /// Some step, scope or phase has had a timeout.
    pub declares_time: bool,
    pub has_had_server: bool,
    serial: u64,
}

impl Plan {
    pub fn new(phases: &Phases) -> Self {
        let groups = [(ROOT, Group::default())].into_iter().collect();
        let mut plan = Self { groups, ..Self::default() };
        plan.add_phases(phases);
        plan
    }

    /// Adds those of `phases` that are new, each after the one that it follows there.
    pub fn add_phases(&mut self, phases: &Phases) {
        if self.groups[ROOT].opened.is_some() {
            return;
        }
        let mut position = 0;
        for rules in &phases.0 {
            position = 1 + self.phases.iter().position(|(phase, _)| *phase == rules.phase).unwrap_or_else(|| {
                let group = self.groups.insert(Group {
                    name: rules.phase.name().to_owned(),
                    phase: Some(rules.phase),
                    in_order: rules.in_order,
                    timeout: rules.timeout,
                    reserve: rules.reserve.unwrap_or(rules.usual_reserve),
                    is_reserve_fixed: rules.reserve.is_some(),
                    ..Group::default()
                });
                self.declares_time |= rules.timeout.is_some();
                self.phases.insert(position, (rules.phase, group));
                position
            });
        }
        self.groups[ROOT].waiting.clear();
        for (wave, &(_, group)) in (0..).zip(&self.phases) {
            let rank = Rank { wave, serial: 0 };
            self.groups[group].place.rank = rank;
            self.groups[ROOT].waiting.insert(rank, Member::Group(group));
        }
    }

    /// Makes room for the next step to be inserted.
    pub fn place_step(&mut self, parent: Parent) -> Result<(Id, Place), Error> {
        let index = self.steps.vacant_key();
        let place = self.place(parent, Member::Step(index))?;
        Ok((Id { index, serial: place.rank.serial }, place))
    }

    pub fn add_scope(&mut self, parent: Parent, name: String) -> Result<Id, Error> {
        let place = self.place(parent, Member::Group(self.groups.vacant_key()))?;
        let in_order = self.groups[place.parent].in_order;
        let index = self.groups.insert(Group { place, name, in_order, ..Group::default() });
        Ok(Id { index, serial: place.rank.serial })
    }

    fn place(&mut self, parent: Parent, member: Member) -> Result<Place, Error> {
        let parent = self.accepting(parent)?;
        self.serial += 1;
        let group = &mut self.groups[parent];
        let is_child_scope = group.phase.is_none() && matches!(member, Member::Group(_));
        let wave = u64::from(is_child_scope) << 63 | if group.in_order { self.serial } else { 0 };
        let rank = Rank { wave, serial: self.serial };
        group.waiting.insert(rank, member);
        Ok(Place { parent, rank, released: false })
    }

    /// The group of `parent`, as long as it has not begun to stop.
    pub fn accepting(&self, parent: Parent) -> Result<usize, Error> {
        let (group, name) = match parent {
            Parent::Phase(phase) => {
                let found = self.phases.iter().find(|(known, _)| *known == phase);
                (Some(found.ok_or(Error::UnknownPhase(phase.name()))?.1), phase.name())
            }
            Parent::Scope(id, name) => (self.has_scope(id).then_some(id.index), name),
        };
        group.filter(|&group| !self.is_stopping(group)).ok_or_else(|| Disposed::new(name).into())
    }

    pub fn has_steps_in(&self, phase: Phase) -> bool {
        self.phases.iter().any(|&(known, group)| known == phase && !self.groups[group].waiting.is_empty())
    }

    pub fn drains(&self) -> impl Iterator<Item = &dyn Drain> {
        self.steps.iter().filter_map(|(_, step)| step.drain.as_deref())
    }

    pub fn has_scope(&self, id: Id) -> bool {
        self.groups.get(id.index).is_some_and(|group| group.place.rank.serial == id.serial)
    }

    /// The step, unless it has ended.
    pub fn step(&mut self, id: Id) -> Option<&mut PlannedStep> {
        self.steps.get_mut(id.index).filter(|step| step.place.rank.serial == id.serial)
    }

    /// `group` and the groups around it, outwards to its phase.
    pub fn lineage(&self, group: usize) -> impl Iterator<Item = usize> {
        let outwards = std::iter::successors(Some(group), |&group| Some(self.groups[group].place.parent));
        outwards.take_while(|&group| group != ROOT)
    }

    pub fn is_stopping(&self, group: usize) -> bool {
        self.lineage(group).any(|group| self.groups[group].opened.is_some())
    }

    /// The step's own timeout, or else the nearest one around it.
    pub fn budget(&self, step: &PlannedStep) -> Option<Duration> {
        step.timeout.or_else(|| self.lineage(step.place.parent).find_map(|group| self.groups[group].timeout))
    }

    /// The steps in or under `group`, in the order of their registration.
    pub fn steps_within(&self, group: usize) -> Vec<Id> {
        let within = |step: &&PlannedStep| group == ROOT || self.lineage(step.place.parent).any(|outer| outer == group);
        let mut ids: Vec<Id> =
            self.steps.iter().map(|(_, step)| step).filter(within).map(|step| step.cell.id).collect();
        ids.sort_unstable_by_key(|id| id.serial);
        ids
    }

    /// Takes a member that has ended out of its group.
    pub fn leave(&mut self, place: Place) {
        let parent = &mut self.groups[place.parent];
        if place.released {
            parent.running -= 1;
        } else {
            parent.waiting.remove(&place.rank);
        }
    }
}
