//! Finds out where a step waits. Naming a backtrace's frames can take a second, so a thread of its own does that.

#[cfg(all(target_os = "linux", target_env = "gnu", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod blocked;
mod frames;
mod waker;

use std::backtrace::Backtrace;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};
use std::time::{Duration, Instant};

#[cfg(all(target_os = "linux", target_env = "gnu", any(target_arch = "x86_64", target_arch = "aarch64")))]
pub(super) use self::blocked::{backtrace_of, this_thread};
pub(super) use self::waker::trace_poll;
use crate::journal::Frame;

/// The longest that the journal or the log waits for a stack's names.
const NAMING_TIME: Duration = Duration::from_millis(800);

/// The standard library has one lock for taking and for naming backtraces. A poll must not wait for it.
static NAMING: RwLock<()> = RwLock::new(());

/// Where a step was seen waiting.
#[derive(Debug, Default)]
pub(super) struct Stack {
    place: OnceLock<Option<StepStack>>,
    /// The look before this one, which counts if this one shows nothing.
    earlier: Option<Arc<Stack>>,
}

#[derive(Debug)]
pub(super) struct StepStack {
    pub frames: Vec<Frame>,
    /// The app's innermost frame, such as `flush_offsets (src/consumer.rs:41)`.
    pub text: String,
}

impl Stack {
    /// A stack whose frames are still to be named.
    pub fn after(earlier: Option<Arc<Self>>) -> Arc<Self> {
        Arc::new(Self { place: OnceLock::new(), earlier })
    }

    /// Takes the first of `traces` that shows the app's code. `dispose` is the type name of what the step runs.
    pub fn name(&self, traces: &[Backtrace], dispose: &str) {
        let _naming = NAMING.write().unwrap_or_else(PoisonError::into_inner);
        let mut frames = traces.iter().find_map(|trace| frames::of(&trace.to_string(), dispose));
        if self.earlier.as_ref().and_then(|earlier| earlier.whereabouts()).is_none() {
            frames = frames.or_else(|| frames::of_named_function(dispose));
        }
        let _ = self.place.set(frames.map(|frames| StepStack { text: frames::in_words(&frames), frames }));
    }

    pub fn is_named(&self) -> bool {
        self.place.get().is_some()
    }

    /// Waits a while for the names, unless the caller `must_hurry`.
    pub fn await_names(&self, must_hurry: impl Fn() -> bool) {
        let asked = Instant::now();
        while !self.is_named() && !must_hurry() && asked.elapsed() < NAMING_TIME {
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// The latest place that is known by now.
    pub fn whereabouts(&self) -> Option<&StepStack> {
        let mut looks = std::iter::successors(Some(self), |stack| stack.earlier.as_deref());
        looks.find_map(|stack| stack.place.get()?.as_ref())
    }
}

/// Reads the program's symbols, so that a later stack is named at once.
pub(super) fn warm_up() {
    static WARM: OnceLock<String> = OnceLock::new();
    WARM.get_or_init(|| {
        let _naming = NAMING.write().unwrap_or_else(PoisonError::into_inner);
        Backtrace::force_capture().to_string()
    });
}

#[cfg(not(all(target_os = "linux", target_env = "gnu", any(target_arch = "x86_64", target_arch = "aarch64"))))]
pub(super) fn this_thread() -> i32 {
    1
}

/// Elsewhere a thread cannot safely be asked for its stack.
#[cfg(not(all(target_os = "linux", target_env = "gnu", any(target_arch = "x86_64", target_arch = "aarch64"))))]
pub(super) fn backtrace_of(_thread: i32) -> Option<Backtrace> {
    None
}
