//! Shares the deadline between the phases, so that each keeps the time that its steps declare.

use std::collections::HashMap;
use std::time::Duration;

use super::plan::{Member, Plan};
use super::uses::partners;
use crate::runner::Phase;

/// Scopes and chains of `uses` count to this depth.
const MAX_DEPTH: usize = 64;

/// What a phase with steps asks of the deadline.
struct Claim {
    phase: Phase,
    group: usize,
    /// What it was given by hand, or what its timeouts add up to.
    declared: Duration,
    /// What it gets if the declared times leave nothing over.
    least: Duration,
    /// What it gets if there is enough.
    usual: Duration,
}

impl Claim {
    fn need(&self) -> Duration {
        self.declared.max(self.least)
    }
}

impl Plan {
    /// Sets each phase's reserve. If the declared times do not fit, they share what the usual reserves leave.
    pub fn keep_declared_time(&mut self, deadline: Duration) {
        let claims = self.claims(deadline);
        let fits = claims.iter().map(Claim::need).sum::<Duration>() <= deadline;
        let lower = |claim: &Claim| if fits { claim.need() } else { claim.usual };
        let wish = |claim: &Claim| claim.declared.min(deadline).max(claim.usual).saturating_sub(lower(claim));
        let spare = deadline.saturating_sub(claims.iter().map(lower).sum());
        let wishes: Duration = claims.iter().map(wish).sum();
        let granted = if wishes > spare { spare.div_duration_f64(wishes) } else { 1.0 };
        for claim in &claims {
            self.groups[claim.group].reserve = lower(claim) + wish(claim).mul_f64(granted);
        }
    }

    /// A warning, if the declared times do not fit.
    pub fn overbooking(&self, deadline: Duration) -> Option<String> {
        let claims = self.claims(deadline);
        let needed: Duration = claims.iter().map(Claim::need).sum();
        if needed <= deadline {
            return None;
        }
        let parts: Vec<String> =
            claims.iter().map(|claim| format!("{} {:?}", claim.phase.name(), claim.need())).collect();
        Some(format!(
            "the phases need {needed:?} ({}), but the deadline is {deadline:?}, so a step may be cut before its \
             timeout: raise the deadline or lower the timeouts",
            parts.join(", ")
        ))
    }

    fn claims(&self, deadline: Duration) -> Vec<Claim> {
        let mut claims = Vec::new();
        if !self.declares_time {
            return claims;
        }
        let mut chains = HashMap::new();
        for &(phase, group) in &self.phases {
            let rules = &self.groups[group];
            if rules.waiting.is_empty() {
                continue;
            }
            let mut claim =
                Claim { phase, group, declared: Duration::ZERO, least: rules.reserve, usual: rules.reserve };
            if !rules.is_reserve_fixed && phase != Phase::TRACES {
                claim.declared = self.declared_by(Member::Group(group), &mut chains, 0);
                claim.least = rules.reserve.min(deadline / 20);
                // Requests seldom declare a timeout, and must not get only what is left over.
                if phase == Phase::TRAFFIC && claim.declared.is_zero() {
                    claim.usual = rules.reserve * 4;
                }
            }
            claims.push(claim);
        }
        claims
    }

    /// The longest that `member` takes if every timeout in it, or in what it waits for, is used up.
    fn declared_by(&self, member: Member, chains: &mut HashMap<usize, Duration>, depth: usize) -> Duration {
        match member {
            _ if depth > MAX_DEPTH => Duration::ZERO,
            Member::Step(step) => {
                if let Some(&known) = chains.get(&step) {
                    return known;
                }
                let own = self.steps[step].timeout.unwrap_or_default();
                // The waves already count a user that comes earlier in the same group.
                let place = self.steps[step].place;
                let is_beside = |&user: &usize| {
                    let other = self.steps[user].place;
                    other.parent != place.parent || other.rank.wave == place.rank.wave
                };
                let users = partners(&self.used_by, step).filter(is_beside);
                let wait = users.map(|user| self.declared_by(Member::Step(user), chains, depth + 1)).max();
                wait.map_or(own, |wait| *chains.entry(step).or_insert(own + wait))
            }
            Member::Group(group) => self.groups[group].timeout.unwrap_or_else(|| {
                let mut waves = HashMap::<u64, Duration>::new();
                for (rank, &inner) in &self.groups[group].waiting {
                    let declared = self.declared_by(inner, chains, depth + 1);
                    let longest = waves.entry(rank.wave).or_default();
                    *longest = declared.max(*longest);
                }
                waves.into_values().sum()
            }),
        }
    }
}
