//! How names and figures are put into sentences.

use crate::journal::{Holder, HolderKind};

const MAX_NAME_BYTES: usize = 200;

const MAX_LISTED: usize = 5;

/// As much of a name as a label or a sentence can hold.
pub fn clip(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME_BYTES)]
}

/// A span of time, such as `211 ms` or `1.5 s`.
pub fn span(seconds: f64) -> String {
    let round = |value: f64, scale: f64| (value * scale).round() / scale;
    match seconds {
        ..0.009_95 => format!("{} ms", round(seconds * 1e3, 10.0)),
        ..0.999_5 => format!("{} ms", round(seconds * 1e3, 1.0)),
        ..100.0 => format!("{} s", round(seconds, 100.0)),
        _ => format!("{} s", round(seconds, 1.0)),
    }
}

/// `1 step`, `2 steps`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and c`. A long list ends in `and 7 more`.
pub fn list(mut items: impl Iterator<Item = String>) -> String {
    let mut named: Vec<_> = items.by_ref().take(MAX_LISTED).collect();
    if let more @ 1.. = items.count() {
        named.push(format!("{more} more"));
    }
    match named.pop() {
        Some(last) if !named.is_empty() => format!("{} and {last}", named.join(", ")),
        last => last.unwrap_or_else(|| "nothing".to_owned()),
    }
}

/// Such as `a worker thread (app.js:6) and an idle keep-alive connection (3 of them)`.
pub fn holders_in_words<'a>(holders: impl Iterator<Item = &'a Holder>) -> String {
    list(holders.map(|holder| {
        let number = (holder.count > 1).then(|| format!("{} of them", holder.count));
        let details: Vec<_> = number.as_deref().into_iter().chain(holder.at.as_deref().map(clip)).collect();
        let mut name = holder.name.as_deref().map_or_else(|| holder_name(holder), |name| clip(name).to_owned());
        if let Some(function) = &holder.function {
            let link = match holder.kind {
                HolderKind::Socket => "opened by",
                _ => "that runs",
            };
            name += &format!(" {link} {}", clip(function));
        }
        if details.is_empty() { name } else { format!("{name} ({})", details.join(", ")) }
    }))
}

fn holder_name(holder: &Holder) -> String {
    let form = clip(holder.form.as_deref().unwrap_or_default());
    let label = |lead: &str| holder.label.as_deref().map(|label| format!("{lead}{}", clip(label))).unwrap_or_default();
    let port = |lead: &str| holder.port.map(|port| format!(" {lead} port {port}")).unwrap_or_default();
    let length = holder.millis.map(|millis| format!(" of {millis} ms")).unwrap_or_default();
    let named =
        |noun: &str| if holder.label.is_some() { format!("the {noun}{}", label(" ")) } else { format!("a {noun}") };
    match (holder.kind, form) {
        (HolderKind::Server, "") => format!("the server{}", port("on")),
        (HolderKind::Server, _) => format!("the {form} server{}", port("on")),
        (HolderKind::Worker, _) => format!("the worker{}", label(" of queue ")),
        (HolderKind::Connection, "idle") => "an idle keep-alive connection".to_owned(),
        (HolderKind::Connection, "stream") => format!("a streaming response{}", label(" to ")),
        (HolderKind::Connection, "websocket") => format!("a WebSocket{}", label(" from ")),
        (HolderKind::Connection, _) => format!("an open {form} connection"),
        (HolderKind::Socket, "udp") => "a UDP socket".to_owned(),
        (HolderKind::Socket, _) => format!("a connection{}", port("to")),
        (HolderKind::Timer, _) => format!("a timer{length}"),
        (HolderKind::Interval, _) => format!("an interval{length}"),
        (HolderKind::Thread, "main") => "the main thread".to_owned(),
        (HolderKind::Task, "main") => "the main task".to_owned(),
        (HolderKind::Thread, _) if holder.label.is_none() => "a worker thread".to_owned(),
        (HolderKind::Thread, _) => named("thread"),
        (HolderKind::Task, "blocking") => "its runtime, which waits for each spawn_blocking task".to_owned(),
        (HolderKind::Task, _) => named("task"),
        (HolderKind::Child, _) => named("child process"),
        (HolderKind::Other, "stdin") => "standard input".to_owned(),
        (HolderKind::Other, "ipc") => "the channel to the parent process".to_owned(),
        (HolderKind::Other, "watcher") => "a file watcher".to_owned(),
        (HolderKind::Other, _) => named("handle"),
    }
}
