//! The store, on a clock that the tests set.

mod counting;
mod limits;
mod silence;
mod versions;

use std::time::Duration;

use super::{Appended, Listing, Piece, Rejection, Signal, Store};
use crate::delivery::Part;
use crate::export::{Outcome, Report};
use crate::hub::{Health, Role};

const NOW: f64 = 1_800_000_000.0;
const DAY: f64 = 86_400.0;
const LOST_AFTER: Duration = Duration::from_secs(30);

const EVERY_EVENT: &str = include_str!("../../../tests/suite/hub/fixtures/every-event-v1.jsonl");

const LAUNCH: &str = "{\"t\":1,\"event\":\"launch\",\"service\":\"api\"}\n";
const BEGIN: &str = "{\"t\":10,\"event\":\"begin\",\"service\":\"api\",\"signal\":\"SIGTERM\"}\n";
const START: &str = "{\"t\":11,\"event\":\"start\",\"component\":\"cache\"}\n";
const END: &str = "{\"t\":12,\"event\":\"end\",\"component\":\"cache\",\"outcome\":\"ok\"}\n";
const EXIT: &str = "{\"t\":13,\"event\":\"exit\",\"code\":0}\n";

fn store() -> Store {
    Store::open(None, Health::new(Role::Hub), NOW).unwrap()
}

fn clean() -> String {
    [BEGIN, START, END, EXIT].concat()
}

/// Steps that make a journal too long to be judged on the store's thread.
fn long_steps() -> String {
    [START, END].concat().repeat(400)
}

fn part(id: &str, offset: usize, bytes: impl AsRef<[u8]>) -> Part<'_> {
    Part { id, offset, bytes: bytes.as_ref().to_vec().into(), replace: false }
}

impl Store {
    fn try_post(&mut self, id: &str, offset: usize, bytes: impl AsRef<[u8]>) -> Result<usize, Rejection> {
        self.offer(&part(id, offset, bytes))
    }

    fn offer(&mut self, part: &Part) -> Result<usize, Rejection> {
        let mut verdict = None;
        loop {
            match self.change(self.now, |store| store.append(Piece::new(part, verdict).parsed())).unwrap()? {
                Appended::Length(length) => return Ok(length),
                Appended::NeedsVerdict(stored) => verdict = Some(self.load(*stored).unwrap().verdict().into()),
            }
        }
    }

    #[track_caller]
    fn post(&mut self, id: &str, offset: usize, bytes: impl AsRef<[u8]>) -> usize {
        self.try_post(id, offset, bytes).unwrap()
    }

    fn listen(&mut self, seconds: u64) {
        let listened = Duration::from_secs(seconds);
        let long = self.change(self.now + seconds as f64, |store| store.close_silent(listened, LOST_AFTER)).unwrap();
        for stored in long {
            let key = stored.key;
            let verdict = self.load(stored).unwrap().verdict();
            self.change(self.now, |store| store.close_judged(key, Some(&verdict))).unwrap();
        }
    }

    fn pass_days(&mut self, days: f64) {
        while self.change(self.now + days * DAY, Store::expire).unwrap() {}
    }

    fn report(&self, id: &str) -> Option<Report> {
        Report::of(&self.load(self.journal(id, self.now).unwrap()?).unwrap().journal())
    }

    fn listed(&self) -> Vec<Listing> {
        self.rows(None, i64::MAX).unwrap().iter().filter_map(|row| row.parse(self.now)).collect()
    }

    fn outcome(&self, id: &str) -> Option<Outcome> {
        self.report(id).map(|report| report.outcome)
    }

    /// The sum of the samples of `lastgasp_<name>` whose line holds `label`.
    fn metric(&self, name: &str, label: &str) -> f64 {
        let (text, start) = (self.totals().clone().into_text().collect::<String>(), format!("lastgasp_{name}{{"));
        let samples = text.lines().filter(|line| line.starts_with(&start) && line.contains(label));
        samples.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    }

    fn number(&self, sql: &str) -> i64 {
        self.connection.query_row(sql, [], |row| row.get(0)).unwrap()
    }
}
