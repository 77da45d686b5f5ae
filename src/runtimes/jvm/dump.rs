//! Parses a HotSpot thread dump.

use crate::journal::Frame;

/// The packages of the JDK and of well-known libraries. The agent has the same list.
const LIBRARIES: &str = include_str!("agent/lastgasp/libraries.txt");

#[derive(Debug, Default)]
pub struct JavaThread<'a> {
    pub name: &'a str,
    /// Grows with each thread that is created.
    pub number: u64,
    /// The kernel's id, which grows with each thread that is started.
    pub native_id: u64,
    pub daemon: bool,
    pub runnable: bool,
    /// Innermost first.
    pub calls: Vec<Call<'a>>,
    /// The thread that holds the lock that it waits for.
    pub holder: Option<&'a str>,
    /// The JVM has found it in a circle of locks.
    pub deadlocked: bool,
    wanted: Option<&'a str>,
    /// A monitor that it has locked, and given up in `wait`.
    released: Option<&'a str>,
    locked: Vec<&'a str>,
}

#[derive(Debug)]
pub struct Call<'a> {
    class: &'a str,
    method: &'a str,
    /// Such as `Orders.java:42` or `Native Method`.
    source: &'a str,
}

/// The threads that have frames. The text may be cut off anywhere.
pub fn parse(text: &str) -> Vec<JavaThread<'_>> {
    let (listing, deadlocks) = text.split_once("\nFound one Java-level deadlock").unwrap_or((text, ""));
    let mut threads: Vec<JavaThread> = Vec::new();
    for line in listing.lines() {
        if line.starts_with('"') {
            threads.push(JavaThread::of_heading(line).unwrap_or_default());
        } else if let Some(thread) = threads.last_mut() {
            thread.take_in(line.trim_start());
        }
    }
    threads.retain(|thread| !thread.calls.is_empty());
    find_holders(&mut threads);
    mark_deadlocks(&mut threads, deadlocks);
    threads
}

fn find_holders(threads: &mut [JavaThread]) {
    let mut holders = std::collections::HashMap::new();
    for thread in &*threads {
        let held = thread.locked.iter().filter(|&&monitor| Some(monitor) != thread.released);
        holders.extend(held.map(|&monitor| (monitor, thread.name)));
    }
    for thread in threads {
        thread.holder = thread.wanted.and_then(|monitor| holders.get(monitor).copied());
    }
}

/// The JVM's own report also knows who holds a lock that is no monitor.
fn mark_deadlocks<'a>(threads: &mut [JavaThread<'a>], report: &'a str) {
    let mut waiter = "";
    for line in report.lines() {
        if let Some(name) = line.strip_prefix('"').and_then(|line| line.strip_suffix("\":")) {
            waiter = name;
        } else if let Some((_, holder)) = line.split_once("which is held by \"")
            && let Some(thread) = threads.iter_mut().find(|thread| thread.name == waiter)
        {
            thread.holder = holder.strip_suffix('"');
            thread.deadlocked = true;
        }
    }
}

impl<'a> JavaThread<'a> {
    fn of_heading(line: &'a str) -> Option<Self> {
        let (name, details) = line[1..].rsplit_once("\" ")?;
        let value = |key: &str| details.split(' ').find_map(|word| word.strip_prefix(key));
        let native_id = value("nid=")?;
        let native_id = match native_id.strip_prefix("0x") {
            Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16),
            None => native_id.parse(),
        };
        let number = value("#")?.parse().ok()?;
        Some(Self { name, number, native_id: native_id.ok()?, daemon: value("daemon").is_some(), ..Self::default() })
    }

    fn take_in(&mut self, line: &'a str) {
        let monitor = || Some(line.split_once('<')?.1.split_once('>')?.0);
        if let Some(call) = line.strip_prefix("at ") {
            self.calls.extend(Call::parse(call));
        } else if line.starts_with("- locked") {
            self.locked.extend(monitor());
        } else if line.starts_with("- waiting to") {
            self.wanted = monitor();
            self.released = monitor();
        } else if line.starts_with("- waiting on") {
            self.released = monitor();
        } else if line == "java.lang.Thread.State: RUNNABLE" {
            self.runnable = true;
        }
    }

    pub fn is_in(&self, class_ending: &str, method: &str) -> bool {
        self.calls.iter().any(|call| call.method == method && call.class.ends_with(class_ending))
    }

    pub fn is_in_app(&self) -> bool {
        self.calls.iter().any(|call| !call.is_library())
    }

    /// A thread that waits for a socket counts as runnable.
    pub fn is_running(&self) -> bool {
        self.runnable && self.calls.first().is_some_and(|call| call.source != "Native Method")
    }
}

impl<'a> Call<'a> {
    /// None for the classes of lambdas and proxies, and the compiler's accessors, which have no source.
    fn parse(text: &'a str) -> Option<Self> {
        let (function, source) = text.strip_suffix(')')?.rsplit_once('(')?;
        let (class, method) = function.rsplit_once('.')?;
        let is_generated =
            ["$$", "$Proxy", "/"].iter().any(|mark| class.contains(mark)) || method.starts_with("access$");
        // A module's name comes before the file's.
        (!is_generated).then_some(Self { class, method, source: source.rsplit('/').next()? })
    }

    fn is_library(&self) -> bool {
        LIBRARIES.lines().any(|package| self.class.strip_prefix(package).is_some_and(|rest| rest.starts_with('.')))
    }

    pub fn frame(&self) -> Option<Frame> {
        if self.class.starts_with("lastgasp.agent.") {
            return None;
        }
        let (package, class) = self.class.split_at(self.class.rfind('.').map_or(0, |dot| dot + 1));
        Some(Frame {
            function: format!("{}.{}", without_numbers(class, "$anonymous"), without_numbers(self.method, "")),
            at: self.source.contains(':').then(|| package.replace('.', "/") + self.source),
            library: self.is_library(),
        })
    }
}

/// A function may become a label, so anonymous classes and lambdas lose their numbers.
fn without_numbers(name: &str, replacement: &str) -> String {
    let mut parts = name.split('$');
    let mut stable = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        if part.starts_with(|first: char| first.is_ascii_digit()) {
            stable += replacement;
        } else {
            stable.extend(["$", part]);
        }
    }
    stable
}
