//! Finds listed shutdowns. The store hands over a few rows at a time, so a long search holds up no sender.

use std::sync::Arc;

use anyhow::Result;
use tokio::task::spawn_blocking;

use super::Hub;
use super::store::{ListedFinding, Listing};
use crate::export::Outcome;
use crate::export::metrics::OTHER_COMPONENTS;
use crate::journal::now;

/// Which shutdowns to list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    pub service: Option<String>,
    pub outcome: Option<String>,
    pub code: Option<String>,
    pub component: Option<String>,
    pub version: Option<String>,
    pub instance: Option<String>,
    /// Only those on the pages after the one that gave this as [`Found::older`].
    pub before: Option<i64>,
}

/// One page of shutdowns, newest first.
#[derive(Debug, Default)]
pub struct Found {
    pub shutdowns: Vec<Listing>,
    /// None on the last page.
    pub older: Option<i64>,
}

impl Filter {
    /// Reads a URL's query. An empty value, as a form sends it, is no filter.
    pub fn parse(query: &str) -> Self {
        let value = |wanted: &str| {
            let mut pairs = form_urlencoded::parse(query.as_bytes());
            pairs.find(|(name, value)| name == wanted && !value.is_empty()).map(|(_, value)| value.into_owned())
        };
        Self {
            service: value("service"),
            outcome: value("outcome"),
            code: value("code"),
            component: value("component"),
            version: value("version"),
            instance: value("instance"),
            before: value("before").and_then(|number| number.parse().ok()),
        }
    }

    pub fn of_service(service: &str) -> Self {
        Self { service: Some(service.to_owned()), ..Self::default() }
    }

    pub fn at(&self, before: Option<i64>) -> Self {
        Self { before, ..self.clone() }
    }

    /// The query that [`Self::parse`] reads, with its `?`.
    pub fn query(&self) -> String {
        let before = self.before.map(|number| number.to_string());
        let pairs = [
            ("service", &self.service),
            ("outcome", &self.outcome),
            ("code", &self.code),
            ("component", &self.component),
            ("version", &self.version),
            ("instance", &self.instance),
            ("before", &before),
        ];
        let given = pairs.into_iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
        format!("?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish())
    }

    /// Whether the filter asks for this very finding.
    pub fn names(&self, finding: &ListedFinding) -> bool {
        // An alert has this label for any component past a service's limit.
        let is_any_other = self.component.as_deref() == Some(OTHER_COMPONENTS) && finding.component.is_some();
        self.asks_for_findings()
            && allows(&self.code, Some(&finding.code))
            && (is_any_other || allows(&self.component, finding.component.as_deref()))
    }

    fn asks_for_findings(&self) -> bool {
        self.code.is_some() || self.component.is_some()
    }

    /// An alert is about the shutdown as it was counted, so that matches too.
    fn matches(&self, listing: &Listing) -> bool {
        // The finding may be among those that the listing had no room for.
        let may_have_any = !self.asks_for_findings() || listing.more_findings > 0;
        let has = |outcome: Outcome, findings: &[ListedFinding]| {
            allows(&self.outcome, Some(outcome.as_str()))
                && (may_have_any || findings.iter().any(|finding| self.names(finding)))
        };
        allows(&self.version, listing.version.as_deref())
            && allows(&self.instance, listing.instance.as_deref())
            && (has(listing.outcome, &listing.findings)
                || listing.counted_as.as_ref().is_some_and(|counted| has(counted.outcome, &counted.findings)))
    }
}

fn allows(wanted: &Option<String>, value: Option<&str>) -> bool {
    wanted.is_none() || wanted.as_deref() == value
}

impl Hub {
    /// Up to `limit` shutdowns that pass `filter`, each as `keep` leaves it.
    pub(super) async fn search(&self, filter: &Filter, limit: usize, keep: fn(Listing) -> Listing) -> Result<Found> {
        let filter = Arc::new(filter.clone());
        let mut found = Found::default();
        let mut before = filter.before.unwrap_or(i64::MAX);
        loop {
            let service = filter.service.clone();
            let rows = self.with(move |store| store.rows(service.as_deref(), before)).await?;
            let Some(last) = rows.last() else { return Ok(found) };
            before = last.number;
            let filter = Arc::clone(&filter);
            let matching = spawn_blocking(move || {
                let listings = rows.iter().filter_map(|row| Some((row.number, row.parse(now())?)));
                let matching = listings.filter(|(_, listing)| filter.matches(listing));
                matching.map(|(number, listing)| (number, keep(listing))).collect::<Vec<_>>()
            });
            for (number, listing) in matching.await? {
                if found.shutdowns.len() == limit {
                    return Ok(Found { older: Some(number + 1), ..found });
                }
                found.shutdowns.push(listing);
            }
        }
    }
}
