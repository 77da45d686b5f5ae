//! Seen from outside, connections close while their clients wait for an answer.

use super::prelude::*;
use super::{connection_holds_drain, work_abandoned};

pub(super) const RULE: Rule =
    Rule { code: "connections-dropped", severity: Severity::Warning, basis: Basis::Seen, find };

struct DroppedConnections;

fn find<'t>(timeline: &'t Timeline<'t>, earlier: &Earlier) -> Vec<Sighting<'t>> {
    let is_explained = earlier.has(&work_abandoned::RULE) || earlier.has(&connection_holds_drain::RULE);
    if timeline.requests.unanswered == 0 || is_explained { Vec::new() } else { vec![Sighting::of(DroppedConnections)] }
}

impl Fault for DroppedConnections {
    fn message(&self, timeline: &Timeline) -> String {
        let bound = if timeline.requests.at_least { "At least " } else { "" };
        let connections = count(timeline.requests.unanswered as usize, "connection");
        let mut ports: Vec<_> = timeline.outside.unanswered.iter().filter_map(|closed| closed.port).collect();
        ports.sort_unstable();
        ports.dedup();
        let place = if ports.is_empty() {
            String::new()
        } else {
            format!(" to port {}", list(ports.iter().map(u16::to_string)))
        };
        format!("{bound}{connections}{place} closed while the client was waiting for an answer.")
    }

    fn advice(&self) -> Advice {
        Advice::WaitForRequests
    }
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    #[test]
    fn a_connection_whose_request_is_known_to_be_cut_counts_once() {
        let closed = r#"0.01 unanswered "count":1,"port":80"#;
        assert_eq!(found(&[ASKED, BEGIN, CUT, closed, EXIT]), ["work-abandoned:http"]);
        let message = findings(&[BEGIN, closed, &format!(r#"{closed},"at_least":true"#), EXIT]).remove(0).message;
        assert_eq!(message, "At least 2 connections to port 80 closed while the client was waiting for an answer.");
    }
}
