//! Reads the stacks that Python dumps in a rehearsal when a call into C keeps the probe from running.

use std::fs;
use std::path::Path;

use crate::journal::{Frame, Thread, ThreadRole, ThreadState};
use crate::runtimes::program::read_text;

/// As in probe/_lastgasp/starving.py.
const FILE: &str = "/dev/shm/lastgasp-stacks-";
const MAX_FRAMES: usize = 32;

/// Empty unless the probe of this process is being kept from running now.
pub(super) fn of_process(pid: u32) -> Vec<Thread> {
    let is_dump = |link: &Path| fs::read_link(link).is_ok_and(|file| file.to_string_lossy().starts_with(FILE));
    let mut links = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten().map(|entry| entry.path());
    let text = links.find(|link| is_dump(link)).and_then(|link| read_text(&link)).unwrap_or_default();
    threads(&text, &fs::read_link(format!("/proc/{pid}/cwd")).unwrap_or_default())
}

/// The threads that are in the app's code. Python lists the main thread last.
fn threads(dump: &str, working_directory: &Path) -> Vec<Thread> {
    let mut threads = Vec::new();
    for (position, block) in dump.rsplit("\nThread 0x").enumerate() {
        let frames: Vec<_> = block.lines().filter_map(|line| frame(line, working_directory)).take(MAX_FRAMES).collect();
        if frames.iter().any(|frame| !frame.library) {
            let role = if position == 0 { ThreadRole::Main } else { ThreadRole::Background };
            let state = if position == 0 { ThreadState::Running } else { ThreadState::default() };
            threads.push(Thread { role, state, frames, ..Thread::default() });
        }
    }
    threads
}

fn frame(line: &str, working_directory: &Path) -> Option<Frame> {
    let (path, rest) = line.strip_prefix("  File \"")?.rsplit_once("\", line ")?;
    let (number, function) = rest.split_once(" in ")?;
    if path.contains("/_lastgasp/") {
        return None;
    }
    let installed = path.rsplit_once("-packages/").or_else(|| path.split_once("/lib/python3")?.1.split_once('/'));
    let own = Path::new(path).strip_prefix(working_directory).ok().and_then(Path::to_str);
    let file = installed.map(|(_, inside)| inside).or(own).unwrap_or(path);
    let library = installed.is_some() || path.starts_with('<');
    Some(Frame { function: function.to_owned(), at: Some(format!("{file}:{number}")), library })
}

#[cfg(test)]
mod tests {
    use super::*;

    const DUMP: &str = r#"Timeout (0:00:01)!
Thread 0x00007f01 [python] (most recent call first):
  File "/run/lastgasp/python-1/_lastgasp/lookout.py", line 41 in run

Thread 0x00007f02 (most recent call first):
  File "/usr/lib/python3.12/re/__init__.py", line 167 in match
  File "/srv/shop/parse.py", line 9 in validate
  File "/srv/.venv/lib/python3.12/site-packages/flask/app.py", line 902 in dispatch
"#;

    #[test]
    fn only_threads_in_the_apps_code_are_kept() {
        let [main] = threads(DUMP, "/srv".as_ref()).try_into().unwrap();
        let frames: Vec<_> = main.frames.iter().map(|frame| (frame.at.as_deref().unwrap(), frame.library)).collect();
        assert_eq!(frames, [("re/__init__.py:167", true), ("shop/parse.py:9", false), ("flask/app.py:902", true)]);
        assert_eq!(main.role, ThreadRole::Main);
        assert_eq!(threads("", "/srv".as_ref()), []);
    }
}
