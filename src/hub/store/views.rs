//! What the pages read.

use rusqlite::Result;

use super::{Listing, Store, from_json};

/// Which shutdowns to list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    /// Only this service's.
    pub service: Option<String>,
    /// Only those with this outcome.
    pub outcome: Option<String>,
    /// Only those closed before the one with this number.
    pub before: Option<i64>,
}

impl Filter {
    /// Reads a URL's query.
    pub fn parse(query: &str) -> Self {
        let value = |wanted: &str| {
            let mut pairs = form_urlencoded::parse(query.as_bytes());
            pairs.find(|(name, value)| name == wanted && !value.is_empty()).map(|(_, value)| value.into_owned())
        };
        Self {
            service: value("service"),
            outcome: value("outcome"),
            before: value("before").and_then(|number| number.parse().ok()),
        }
    }

    pub fn of_service(service: &str) -> Self {
        Self { service: Some(service.to_owned()), ..Self::default() }
    }

    /// The query that [`Self::parse`] reads, with its `?`.
    pub fn query(&self) -> String {
        let before = self.before.map(|number| number.to_string());
        let pairs = [("service", &self.service), ("outcome", &self.outcome), ("before", &before)];
        let given = pairs.into_iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
        format!("?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish())
    }

    pub fn at(&self, before: Option<i64>) -> Self {
        Self { before, ..self.clone() }
    }
}

impl Store {
    /// Up to `limit` closed shutdowns that pass `filter`, newest first, each with the number for [`Filter::before`].
    pub fn recent(&self, filter: &Filter, limit: u32) -> Result<Vec<(i64, Listing)>> {
        // A statement for each case, so that each has an index.
        let service = if filter.service.is_some() { "service = ?1" } else { "?1 IS NULL" };
        let outcome = if filter.outcome.is_some() { "outcome = ?2" } else { "?2 IS NULL" };
        let sql = format!(
            "SELECT number, listing FROM shutdowns WHERE {service} AND {outcome} AND number < ?3 ORDER BY number DESC LIMIT ?4"
        );
        let parameters = (&filter.service, &filter.outcome, filter.before.unwrap_or(i64::MAX), limit);
        self.query(&sql, parameters, |row| Ok((row.get(0)?, from_json(row, 1)?)))
    }
}
