//! The gauges that `run` reads at each scrape.

use prometheus::proto::MetricFamily;

use crate::export::metrics::{Totals, gauge};
use crate::supervisor::{AppJournal, Memory};
use crate::timeline::Owners;

pub(super) fn memory(service: &str) -> Vec<MetricFamily> {
    let Memory { resident, limit, pressure } = Memory::read();
    let (all, some, full) = ([("service_name", service)], ("kind", "some"), ("kind", "full"));
    let (some, full) = ([some, all[0]], [full, all[0]]);
    let pressure = pressure.map(|(some_share, full_share)| vec![(&some[..], some_share), (&full[..], full_share)]);
    vec![
        gauge("app_memory_bytes", "Resident memory of the app's processes.", &[(&all, resident as f64)]),
        gauge(
            "app_memory_limit_bytes",
            "The cgroup's memory limit.",
            limit.map(|limit| (&all[..], limit as f64)).as_slice(),
        ),
        gauge(
            "app_memory_pressure_ratio",
            "Share of the last 10 s in which some or all of the cgroup's tasks waited for memory.",
            &pressure.unwrap_or_default(),
        ),
    ]
}

/// For a wrapper that has no store of its own to give them.
pub(super) fn signal_owners(service: &str, journal: &AppJournal) -> Vec<MetricFamily> {
    let mut totals = Totals::default();
    totals.service(service).set_signal_owners(&Owners::of(&journal.read().unwrap_or_default().entries).counts());
    totals.families()
}
