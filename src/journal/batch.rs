//! Encodes `start` and `end` lines without allocating, for a writer with thousands of steps.

use std::panic::Location;
use std::time::Duration;

use super::Entry;

/// Whole lines, ready for [`Writer::append_lines`](super::Writer::append_lines).
#[derive(Debug)]
pub(crate) struct Batch {
    bytes: Vec<u8>,
    line_end: String,
    /// Steps tend to come from one place, which is encoded once.
    last_place: Option<(&'static Location<'static>, String)>,
}

/// The fields that a step's `start` and `end` share.
#[derive(Clone, Copy)]
pub(crate) struct StepLine<'a> {
    pub since_epoch: Duration,
    pub component: &'a str,
    pub instance: u64,
}

impl Batch {
    /// An empty batch for the steps of process `pid`.
    pub fn new(pid: u32) -> Self {
        Self { bytes: Vec::new(), line_end: format!(",\"pid\":{pid}}}\n"), last_place: None }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
    }

    /// Adds any entry, the slow way. Its error text must be masked already.
    pub fn entry(&mut self, entry: &Entry) {
        entry.encode(&mut self.bytes);
    }

    pub fn start(&mut self, step: StepLine, at: &'static Location, timeout: Option<Duration>, span: Option<&str>) {
        self.head(step, br#","event":"start","component":"#);
        if let Some(timeout) = timeout {
            self.seconds(br#","timeout":"#, timeout);
        }
        if let Some(span) = span {
            self.text(br#","span":"#, span);
        }
        self.last_place.take_if(|(last, _)| !std::ptr::eq(*last, at));
        let (_, place) =
            self.last_place.get_or_insert_with(|| (at, format!(",\"at\":{}", serde_json::json!(file_and_line(at)))));
        self.bytes.extend_from_slice(place.as_bytes());
        self.bytes.extend_from_slice(self.line_end.as_bytes());
    }

    /// Adds the `end` of a step that finished and has nothing to say.
    pub fn end_ok(&mut self, step: StepLine, duration: Duration) {
        self.head(step, br#","event":"end","outcome":"ok","component":"#);
        self.seconds(br#","duration":"#, duration);
        self.bytes.extend_from_slice(self.line_end.as_bytes());
    }

    #[inline(always)]
    fn head(&mut self, step: StepLine, up_to_component: &[u8]) {
        self.seconds(br#"{"t":"#, step.since_epoch);
        self.text(up_to_component, step.component);
        self.bytes.extend_from_slice(br#","instance":"#);
        self.bytes.extend_from_slice(itoa::Buffer::new().format(step.instance).as_bytes());
    }

    #[inline(always)]
    fn seconds(&mut self, key: &[u8], time: Duration) {
        self.bytes.extend_from_slice(key);
        self.bytes.extend_from_slice(itoa::Buffer::new().format(time.as_secs()).as_bytes());
        // A leading 1 keeps the fraction's zeros, and then makes way for the point.
        let point = self.bytes.len();
        self.bytes.extend_from_slice(itoa::Buffer::new().format(1_000_000 + time.subsec_micros()).as_bytes());
        self.bytes[point] = b'.';
    }

    #[inline(always)]
    fn text(&mut self, key: &[u8], text: &str) {
        self.bytes.extend_from_slice(key);
        serde_json::to_writer(&mut self.bytes, text).expect("a Vec takes any write");
    }
}

/// A place in the source as journals spell it.
pub(crate) fn file_and_line(at: &Location) -> String {
    format!("{}:{}", at.file(), at.line())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journal::{End, Event, Journal, Start};

    #[test]
    fn lines_read_back_as_the_entries_that_serde_writes() {
        let mut random = fastrand::Rng::with_seed(7);
        let places = [Location::caller(), Location::caller()];
        let (mut fast, mut slow) = (Batch::new(42), Batch::new(42));
        for _ in 0..500 {
            let mut time = |digits| Duration::from_micros(random.u64(..10_u64.pow(digits)) >> random.u32(..40));
            let (since_epoch, timeout, duration) = (time(15), time(9), time(9));
            let seconds = |time: Duration| time.as_micros() as f64 / 1e6;
            let letters = ['a', '"', '\\', '\n', '\0', 'é', '/', '🦀'];
            let component: String = (0..random.usize(1..9)).map(|_| random.choice(letters).unwrap()).collect();
            let step = StepLine { since_epoch, component: &component, instance: random.u64(..) };
            let (at, timeout) = (places[random.usize(..2)], random.bool().then_some(timeout));
            let span = random.bool().then_some("00f067aa0ba902b7");

            fast.start(step, at, timeout, span);
            fast.end_ok(step, duration);

            let instance = Some(step.instance.into());
            let start = Start {
                component: component.clone(),
                instance: instance.clone(),
                timeout: timeout.map(seconds),
                at: Some(file_and_line(at)),
                span: span.map(str::to_owned),
                ..Start::default()
            };
            let end = End { component, instance, duration: Some(seconds(duration)), ..End::default() };
            for event in [Event::Start(start), Event::End(end)] {
                slow.entry(&Entry::at(seconds(since_epoch), event).in_process(42));
            }
        }
        let read = Journal::parse(fast.bytes());
        assert_eq!(read.entries.len(), 1000);
        assert_eq!(read, Journal::parse(slow.bytes()));
    }
}
