//! The app gets more signals than were sent.

use std::collections::HashSet;

use super::prelude::*;

pub(super) const RULE: Rule = Rule { code: "signal-repeated", severity: Severity::Warning, basis: Basis::Seen, find };

struct Repeated<'t> {
    sent: usize,
    /// Each signal that the app got, and when.
    got: Vec<(&'t str, f64)>,
}

fn find<'t>(timeline: &'t Timeline<'t>, _: &Earlier) -> Vec<Sighting<'t>> {
    let sent = match timeline.inside.probed(timeline.main_pid()) {
        // With no supervisor, what the first process heard is all that is known to have been sent.
        Some(main) if timeline.outside.sent.is_empty() => heard_from_others(main).len(),
        _ => timeline.outside.sent.iter().filter(|sent| !sent.what.rescue).count(),
    };
    if sent == 0 {
        return Vec::new();
    }
    // A signal that we gave an orphan ourselves is not the launcher's doing.
    let rescued: HashSet<_> =
        timeline.outside.sent.iter().filter(|sent| sent.what.rescue).map(|sent| sent.pid).collect();
    let repeats = timeline
        .inside
        .apps()
        .map(|app| Repeated { sent: sent + usize::from(rescued.contains(&Some(app.pid))), got: got(app) });
    repeats.filter(|repeat| repeat.got.len() > repeat.sent).map(Sighting::of).collect()
}

fn heard_from_others<'t>(process: &Watched<'t>) -> Vec<(&'t str, f64)> {
    process.heard.iter().filter(|heard| !heard.what.own).map(|heard| (heard.what.signal.as_str(), heard.at)).collect()
}

fn got<'t>(process: &Watched<'t>) -> Vec<(&'t str, f64)> {
    // After a listener that fires once, the second signal kills the process before it can say so.
    let last_line = process.leaving.as_ref().map_or(usize::MAX, |leaving| leaving.line);
    let kills = process.kills.iter().filter(|kill| kill.what.signal != "SIGKILL" && kill.line < last_line);
    let kills: Vec<_> = kills.map(|kill| (kill.what.signal.as_str(), kill.at)).collect();
    let heard = heard_from_others(process);
    if kills.len() > heard.len() { kills } else { heard }
}

impl Fault for Repeated<'_> {
    fn message(&self, _: &Timeline) -> String {
        let (signal, at) = self.got[self.sent];
        let got = count(self.got.len(), "signal");
        format!("The app got {got} when only {} had been sent: {} came again at {}.", self.sent, clip(signal), span(at))
    }

    fn advice(&self) -> Advice {
        Advice::ForwardOnce
    }
}

#[cfg(test)]
mod tests {
    use crate::findings::testing::*;

    #[test]
    fn a_second_signal_counts_only_if_one_was_sent() {
        assert_eq!(found(&[PROBE, BEGIN, SENT, HEARD, HEARD, EXIT]), ["signal-repeated"]);
        assert_eq!(found(&[PROBE, BEGIN, SENT, HEARD, SENT, HEARD, EXIT]), NOTHING);
    }

    #[test]
    fn the_app_s_own_re_raise_is_no_repeat() {
        assert_eq!(found(&[PROBE, BEGIN, SENT, HEARD, &format!(r#"{HEARD},"own":true"#), EXIT]), NOTHING);
    }

    #[test]
    fn our_own_rescue_of_an_orphan_is_no_repeat() {
        let (sent, rescue) = (r#"0 sent "pid":5,"signal":"SIGTERM""#, format!(r#"{SENT},"rescue":true"#));
        assert_eq!(found(&[PROBE, BEGIN, sent, HEARD, &rescue, HEARD, EXIT]), NOTHING);
    }

    #[test]
    fn without_a_supervisor_nobody_knows_how_many_were_sent() {
        assert_eq!(found(&[r#"0 launch "pid":7"#, PROBE, BEGIN, HEARD, HEARD, EXIT]), NOTHING);
    }

    #[test]
    fn a_launcher_s_second_signal_counts_even_if_the_app_dies_of_it() {
        let (sent, kill) = (r#"0 sent "pid":5,"signal":"SIGTERM""#, r#"0 kill "pid":5,"target":7,"signal":"SIGTERM""#);
        assert_eq!(found(&[PROBE, BEGIN, sent, kill, HEARD, kill, EXIT]), ["signal-repeated"]);
    }
}
