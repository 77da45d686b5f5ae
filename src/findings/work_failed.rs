//! Requests that were in flight at the signal fail.

use super::prelude::*;

pub(super) const RULE: Rule = Rule { code: "work-failed", severity: Severity::Error, basis: Basis::Seen, find };

/// In production a few failures may be the service's ordinary ones.
const MIN_FAILURES_IN_PRODUCTION: u64 = 3;

struct FailedRequests<'t> {
    example: Option<&'t WorkItem<'t>>,
}

fn find<'t>(timeline: &'t Timeline<'t>, _: &Earlier) -> Vec<Sighting<'t>> {
    let requests = timeline.requests;
    let is_most = requests.early_failed >= MIN_FAILURES_IN_PRODUCTION && 2 * requests.early_failed > requests.early;
    if !(is_most || timeline.is_rehearsal() && requests.early_failed > 0) {
        return late_failure(timeline).into_iter().collect();
    }
    let all = timeline.inside.apps_and_runners().flat_map(|app| &app.work).chain(&timeline.outside.work);
    let failed = all.filter(|work| work.kind == WorkKind::Request && work.state == WorkState::Failed && work.early);
    let example = failed.min_by_key(|work| (work.error.is_none(), work.status.is_none()));
    vec![Sighting::of(FailedRequests { example }).about("http")]
}

/// A rehearsal's load worked until the signal, so any failure but a 503 is the shutdown's doing.
fn late_failure<'t>(timeline: &'t Timeline<'t>) -> Option<Sighting<'t>> {
    let is_fault = |work: &&WorkItem| work.is_load && work.state == WorkState::Failed && work.status != Some(503);
    let example = timeline.outside.work.iter().find(is_fault)?;
    Some(Sighting::of(FailedRequests { example: Some(example) }).about("http"))
}

impl Fault for FailedRequests<'_> {
    fn message(&self, timeline: &Timeline) -> String {
        let in_flight = count(timeline.requests.early as usize, "request");
        let mut message = match timeline.requests.early_failed {
            0 => format!("{} sent after the signal failed.", count(timeline.requests.failed as usize, "request")),
            failed => format!("{failed} of {in_flight} in flight at the signal failed."),
        };
        if let Some(work) = self.example {
            let status = work.status.map_or_else(|| "failed".to_owned(), |status| format!("was answered {status}"));
            let error = work.error.map(|error| format!(": {}", quoted(error))).unwrap_or_default();
            let at = span(work.end.unwrap_or_default());
            message += &format!(" {} {status} at {at}{error}.{}", work.name, raised_at(work.stack));
        }
        message
    }

    fn stack(&self, _: &Timeline) -> Vec<Frame> {
        self.example.map(|work| work.stack.to_vec()).unwrap_or_default()
    }

    fn advice(&self) -> Advice {
        Advice::KeepDependenciesOpen
    }
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    #[test]
    fn in_production_it_takes_three_failures_and_more_than_half() {
        let failing = |failed: u32, early: u32| {
            found(&[
                PROBE,
                BEGIN,
                &format!(r#"1 tally "pid":7,"failed":99,"early":{early},"early_failed":{failed}"#),
                EXIT,
            ])
        };
        assert_eq!(failing(3, 5), ["work-failed:http"]);
        assert_eq!([failing(2, 2), failing(3, 6), failing(0, 9)], [NOTHING; 3]);
    }

    #[test]
    fn in_a_rehearsal_one_is_enough_unless_it_came_after_the_signal() {
        let check = r#"-2 launch "supervisor":"check""#;
        let answer = r#"1 request "id":0,"state":"answered","status":503"#;
        let message = findings(&[check, ASKED, BEGIN, answer, EXIT]).remove(0).message;
        assert_eq!(message, "1 of 1 request in flight at the signal failed. GET /slow was answered 503 at 1 s.");
        assert_eq!(found(&[check, BEGIN, ASKED, answer, EXIT]), NOTHING);
    }
}
