//! The fixes that findings give, in words that suit any runtime. A `{}` is filled in by the finding.

/// One kind of fix. A runtime may word it in its own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advice {
    StartDirectly,
    ForwardOnce,
    UnblockLoop,
    AddHandler,
    OneRunner,
    OneDriver,
    OneEnder,
    CleanUpBeforeExit,
    RunHookOnce,
    CloseAfterWork,
    DrainFirst,
    EndConnections,
    BoundTheWait,
    MoveBlockingCall,
    MakeDisposeSafe,
    ReleaseHolder,
    StopInHandler,
    AwaitStep,
    ParentMustWait,
    RaiseParentLimit,
    FitStepInGrace,
    WaitForRequests,
    StopTrafficFirst,
    EndStreams,
    WaitForJobs,
    ReadTheError,
    TimeTheSteps,
    FitShutdownInGrace,
    SpeedUpStep,
    RaiseGrace,
    ChainHandler,
    ReachCleanup,
    StopChildren,
    KeepDependenciesOpen,
    AwaitTelemetry,
    MendTask,
    MendFailure,
    OneListener,
}

impl Advice {
    pub(super) fn in_general(self) -> &'static str {
        match self {
            Self::StartDirectly => {
                "Start the app directly, or end the script with `exec`, so that the app itself gets the signal."
            }
            Self::ForwardOnce => {
                "Have the launcher pass each signal on once, or start the app without it. Many handlers take a second \
                 signal as an order to stop at once."
            }
            Self::UnblockLoop => {
                "Move long synchronous work to a worker thread, or split it so that it yields to the event loop. No \
                 listener can run until it does."
            }
            Self::AddHandler => "Handle {}: stop taking work, finish what is running, close resources, then exit.",
            Self::OneRunner => "Create one runner, and hand it to the code that made the second.",
            Self::OneDriver => "Let one listener drive the shutdown, and call the other's clean-up from it.",
            Self::OneEnder => {
                "Let one listener drive the shutdown and end the process, and await the other's clean-up from it. If a \
                 library added the listener, switch its signal handling off."
            }
            Self::CleanUpBeforeExit => {
                "Close the servers, wait for their requests and run the clean-up before exiting. If a development mode \
                 takes this shortcut, switch it off: it hides every other shutdown fault."
            }
            Self::RunHookOnce => {
                "Let one signal handler drive the shutdown and remove the other. If two callers must be able to ask \
                 for this hook, keep the first call's promise or future and give it to the second."
            }
            Self::CloseAfterWork => "Wait for requests and jobs to finish before closing what they use.",
            Self::DrainFirst => "Close the server and wait for its requests before any clean-up.",
            Self::EndConnections => {
                "After closing the listener, end every stream and WebSocket, and close each connection as it goes \
                 idle: answer with `Connection: close`."
            }
            Self::BoundTheWait => {
                "Cancel that wait when the shutdown begins, or give it a time limit of its own. Raise the limit only \
                 if the work really needs it."
            }
            Self::MoveBlockingCall => {
                "Take the blocking call out of the async dispose, or register it as a blocking one, and give that \
                 call a time limit of its own."
            }
            Self::MakeDisposeSafe => {
                "Make the step safe to call in any state, such as already closed or never opened, and catch the \
                 errors that do not matter when stopping, so that the clean-up after it still runs."
            }
            Self::ReleaseHolder => {
                "Stop it in the shutdown, or give its wait a time limit. If it needs no clean-up, let the process end \
                 without it."
            }
            Self::StopInHandler => {
                "A handler replaces the signal's default action, so it has to stop the app itself: close the server, \
                 finish the clean-up, then exit."
            }
            Self::AwaitStep => {
                "Wait for this step before the process ends: look for a missing await, or for an exit call on another \
                 path."
            }
            Self::ParentMustWait => {
                "Have the parent wait for the app. In a shell script a trap interrupts `wait`, so call it again after \
                 the trap, or start the app with `exec`."
            }
            Self::RaiseParentLimit => "Raise the time that {} gives its children to stop, or make the shutdown fit it.",
            Self::FitStepInGrace => {
                "Give this step a timeout that fits inside the platform's grace period, or raise that period. If the \
                 kill came sooner, look for an out-of-memory kill."
            }
            Self::StopTrafficFirst => {
                "Have the load balancer stop sending first: fail readiness, and keep serving for a few seconds before \
                 closing anything. `lastgasp run --drain-delay` does that."
            }
            Self::WaitForRequests => {
                "Stop accepting connections, then wait for the running requests before closing their connections or \
                 exiting. Give them a time limit that fits the deadline."
            }
            Self::EndStreams => {
                "End each open stream in the shutdown, so that its client sees a proper end and reconnects."
            }
            Self::WaitForJobs => {
                "Close the worker and wait for that before exiting. Keep jobs shorter than the deadline, or let them \
                 stop early and be retried."
            }
            Self::ReadTheError => "Read the app's last log lines for the error. A shutdown that worked should exit 0.",
            Self::TimeTheSteps => "Time the shutdown's steps to see which one is slow, or raise the deadline.",
            Self::FitShutdownInGrace => {
                "Make the shutdown fit the platform's grace period, or raise that period. If the kill came sooner, \
                 look for an out-of-memory kill."
            }
            Self::SpeedUpStep => {
                "Stop the source of its work earlier. If it needs this long, give it a timeout of over twice that \
                 time, or pass --slow {}=DURATION."
            }
            Self::ChainHandler => {
                "Leave the signal to the handler that was there, and move this clean-up to a hook that it runs. Or call \
                 the old handler from the new one."
            }
            Self::ReachCleanup => {
                "End the process on a path that runs this clean-up, or call it from the signal handler."
            }
            Self::StopChildren => "Stop each child in the shutdown, and wait for it to end before exiting.",
            Self::KeepDependenciesOpen => {
                "Keep what requests need, such as clients and pools, open until they have finished. Close the server and \
                 wait for it first."
            }
            Self::AwaitTelemetry => {
                "Wait for the telemetry library's shutdown before exiting, so that its last data is sent."
            }
            Self::MendTask => "Correct the error. If the service can do without this task, mark it as optional.",
            Self::MendFailure => "Correct the error. It is what began the shutdown.",
            Self::OneListener => {
                "Remove the other listener, or switch its signal handling off, and let the runner stop that part."
            }
            Self::RaiseGrace => {
                "Raise the platform's grace period to {} or more, or shorten the delay or the deadline."
            }
        }
    }
}
