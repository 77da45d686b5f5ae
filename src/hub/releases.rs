//! Compares a service's releases by their shutdowns, and suggests a grace period.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::store::Listing;
use crate::export::Outcome;
use crate::findings::LONGEST_HOLD;
use crate::timeline::{count, span};

/// How many of a service's latest shutdowns are compared.
pub const COMPARED_SHUTDOWNS: usize = 5000;

/// A component is slower if its median rose by this share, and by at least this many seconds.
const SLOWER_SHARE: f64 = 0.25;
const SLOWER_SECONDS: f64 = 0.05;

/// The grace period follows this many of the latest releases, so that a fault that was fixed stops counting.
const RELEASES_FOR_GRACE: usize = 3;
const GRACE_MARGIN: f64 = 1.5;

/// Serialized, it is the answer to `GET /v1/services/{name}`.
#[derive(Debug, Serialize)]
pub struct Releases {
    pub service: String,
    /// The newest release first.
    pub versions: Vec<Release>,
    /// None before the first shutdown.
    pub suggested_grace_seconds: Option<u32>,
    /// How that was worked out, in sentences.
    pub suggested_grace_reason: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Release {
    pub version: Option<String>,
    pub shutdowns: usize,
    pub outcomes: BTreeMap<Outcome, usize>,
    /// Failed, cut or unanswered.
    pub lost_requests: u64,
    pub median_seconds: f64,
    pub worst_seconds: f64,
    /// The shutdown that took that long.
    pub worst_id: String,
    /// In Unix seconds.
    pub last_ended_at: f64,
    /// The component whose median rose most since the release before.
    pub slower: Option<Slower>,
    #[serde(skip)]
    component_medians: BTreeMap<String, f64>,
}

#[derive(Debug, Serialize)]
pub struct Slower {
    pub component: String,
    pub median_seconds: f64,
    /// None if the release before had no such component.
    pub previous_median_seconds: Option<f64>,
}

impl Releases {
    /// `shutdowns` are newest first. A release is as new as its first shutdown, since those of two releases mingle.
    pub fn of(service: String, shutdowns: &[Listing]) -> Self {
        let mut positions = HashMap::new();
        let mut groups: Vec<Vec<&Listing>> = Vec::new();
        for shutdown in shutdowns.iter().rev().filter(|shutdown| shutdown.outcome != Outcome::Running) {
            let position = *positions.entry(&shutdown.version).or_insert(groups.len());
            if position == groups.len() {
                groups.push(Vec::new());
            }
            groups[position].push(shutdown);
        }
        let mut versions: Vec<Release> = Vec::new();
        for group in &groups {
            versions.push(Release::of(group, versions.last()));
        }
        versions.reverse();
        let grace = suggest_grace(&versions[..versions.len().min(RELEASES_FOR_GRACE)]);
        let (suggested_grace_seconds, suggested_grace_reason) = grace.unzip();
        Self { service, versions, suggested_grace_seconds, suggested_grace_reason }
    }
}

impl Release {
    fn of(shutdowns: &[&Listing], previous: Option<&Self>) -> Self {
        let mut outcomes = BTreeMap::new();
        let mut components = BTreeMap::<&str, Vec<f64>>::new();
        let mut worst = shutdowns[0];
        for &shutdown in shutdowns {
            *outcomes.entry(shutdown.outcome).or_default() += 1;
            for (name, &seconds) in &shutdown.component_seconds {
                components.entry(name).or_default().push(seconds);
            }
            if shutdown.duration_seconds >= worst.duration_seconds {
                worst = shutdown;
            }
        }
        let component_medians = components.into_iter().map(|(name, times)| (name.to_owned(), median(times))).collect();
        Self {
            version: worst.version.clone(),
            shutdowns: shutdowns.len(),
            outcomes,
            lost_requests: shutdowns.iter().map(|shutdown| shutdown.requests.lost()).sum(),
            median_seconds: median(shutdowns.iter().map(|shutdown| shutdown.duration_seconds).collect()),
            worst_seconds: worst.duration_seconds,
            worst_id: worst.id.clone(),
            last_ended_at: shutdowns.iter().filter_map(|shutdown| shutdown.ended_at()).fold(0.0, f64::max),
            slower: previous.and_then(|previous| slower(&component_medians, &previous.component_medians)),
            component_medians,
        }
    }
}

/// Beside a release with no steps, every component would look new.
fn slower(medians: &BTreeMap<String, f64>, previous: &BTreeMap<String, f64>) -> Option<Slower> {
    if previous.is_empty() {
        return None;
    }
    let before = |name: &str| previous.get(name).copied().unwrap_or(0.0);
    let rises = medians.iter().map(|(name, now)| (name, now - before(name)));
    let notable = rises.filter(|(name, rise)| *rise >= SLOWER_SECONDS.max(before(name) * SLOWER_SHARE));
    let (name, _) = notable.max_by(|one, other| one.1.total_cmp(&other.1))?;
    Some(Slower {
        component: name.clone(),
        median_seconds: medians[name],
        previous_median_seconds: previous.get(name).copied(),
    })
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[(times.len() - 1) / 2].midpoint(times[times.len() / 2])
}

fn suggest_grace(releases: &[Release]) -> Option<(u32, String)> {
    let longest = releases.iter().map(|release| release.worst_seconds).max_by(f64::total_cmp)?;
    let reporting = LONGEST_HOLD.as_secs_f64();
    let shutdowns = count(releases.iter().map(|release| release.shutdowns).sum(), "shutdown");
    let mut reason = format!(
        "The longest of {shutdowns} in the latest {} took {}. The suggestion is {GRACE_MARGIN} times that, plus {} to \
         deliver the report, rounded up. Add the time of any preStop hook.",
        count(releases.len(), "release"),
        span(longest),
        span(reporting),
    );
    let was_cut_off =
        |(outcome, _): &(&Outcome, _)| [Outcome::Deadline, Outcome::Killed, Outcome::Lost].contains(outcome);
    let cut_off: usize =
        releases.iter().flat_map(|release| &release.outcomes).filter(was_cut_off).map(|(_, n)| n).sum();
    if cut_off > 0 {
        reason += &format!(
            " {} did not get to finish, and may need longer. More time does not cure a hang, so read the findings first.",
            count(cut_off, "shutdown")
        );
    }
    Some(((longest * GRACE_MARGIN + reporting).ceil() as u32, reason))
}
