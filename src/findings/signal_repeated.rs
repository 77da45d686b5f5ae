//! The app gets more signals than were sent.

use std::collections::HashSet;

use super::{Fault, Finding, Rule, Severity};
use crate::journal::Heard;
use crate::timeline::{Fact, Probed, Timeline, clip, count, span};

pub(super) const RULE: Rule = Rule { code: "signal-repeated", severity: Severity::Warning, check };

const FIX: &str = "Have the launcher pass each signal on once, or start the app without it. Many handlers take a \
                   second signal as an order to stop at once.";

fn check(timeline: &Timeline, _: &[Finding]) -> Vec<Fault> {
    let sent = match timeline.inside.get(timeline.main_pid()) {
        // With no supervisor, what the first process heard is all that is known to have been sent.
        Some(main) if timeline.outside.sent.is_empty() => from_others(main).count(),
        _ => timeline.outside.sent.iter().filter(|sent| !sent.what.rescue).count(),
    };
    // A signal that we gave an orphan ourselves is not the launcher's doing.
    let rescued: HashSet<_> =
        timeline.outside.sent.iter().filter(|sent| sent.what.rescue).map(|sent| sent.pid).collect();
    let apps = timeline.inside.apps().filter(|_| sent > 0);
    apps.filter_map(|app| repeated(app, sent + usize::from(rescued.contains(&Some(app.pid))))).collect()
}

fn from_others<'t, 'a>(process: &'t Probed<'a>) -> impl Iterator<Item = &'t Fact<'a, Heard>> {
    process.heard.iter().filter(|heard| !heard.what.own)
}

fn repeated(process: &Probed, sent: usize) -> Option<Fault> {
    let heard: Vec<_> = from_others(process).map(|heard| (heard.what.signal.as_str(), heard.at)).collect();
    // After a `once` listener, the second signal kills the process before it can say so.
    let last_line = process.leaving.as_ref().map_or(usize::MAX, |leaving| leaving.line);
    let kills = process.kills.iter().filter(|kill| kill.what.signal != "SIGKILL" && kill.line < last_line);
    let kills: Vec<_> = kills.map(|kill| (kill.what.signal.as_str(), kill.at)).collect();
    let got = if kills.len() > heard.len() { kills } else { heard };
    let &(signal, at) = got.get(sent)?;
    let (got, signal, at) = (count(got.len(), "signal"), clip(signal), span(at));
    Some(Fault::new(format!("The app got {got} for the {sent} sent: {signal} came again at {at}."), FIX))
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
