//! Picks the threads of a dump that tell where a shutdown is stuck, and says what part each plays.

use std::cmp::Reverse;

use super::dump::JavaThread;
use crate::journal::{Thread, ThreadRole, ThreadState};
use crate::runtimes::dumps;

/// The hooks, each followed by the holder of the lock that it waits for, and then the app's other threads.
pub fn telling_threads(all: &[JavaThread]) -> Vec<Thread> {
    let waiting_for_hooks = all.iter().find(|thread| thread.is_in("ApplicationShutdownHooks", "runHooks"));
    let handlers = all.iter().filter(|thread| thread.name.starts_with("SIG") && thread.name.ends_with(" handler"));
    let handler = handlers.min_by_key(|thread| thread.number);

    let mut cleanup: Vec<_> = all.iter().filter(|thread| handler.is_some_and(|it| is_cleanup(thread, it))).collect();
    cleanup.sort_by_key(|thread| (!thread.is_in_app(), thread.number));
    let mut chosen: Vec<(&JavaThread, ThreadRole)> = Vec::new();
    for first in cleanup {
        let mut next = Some(first);
        while let Some(thread) = next
            && !chosen.iter().any(|(earlier, _)| earlier.number == thread.number)
        {
            chosen.push((thread, ThreadRole::Cleanup));
            next =
                all.iter().find(|holder| Some(holder.name) == thread.holder && (holder.is_in_app() || !exits(holder)));
        }
    }

    let mut others: Vec<_> =
        all.iter().filter(|thread| chosen.iter().all(|(it, _)| it.number != thread.number)).collect();
    // With no hook running, the JVM waits for every thread that is no daemon.
    others.retain(|thread| thread.is_in_app() || thread.deadlocked || waiting_for_hooks.is_none() && !thread.daemon);
    // Where the app's own exit started the hooks, nothing marks them but that they are the newest threads.
    others.sort_by_key(|thread| (!exits(thread), !thread.is_in_app(), !is_job(thread), Reverse(thread.native_id)));
    let hooks_are_known = waiting_for_hooks.is_some() && !chosen.is_empty();
    chosen.extend(others.into_iter().map(|thread| (thread, role_of_other(thread, hooks_are_known))));
    dumps::counted(chosen.into_iter().map(|(thread, role)| describe(thread, role)))
}

/// A hook was created before the signal's handler, and started after it.
fn is_cleanup(thread: &JavaThread, handler: &JavaThread) -> bool {
    let is_hook = thread.number < handler.number && thread.native_id > handler.native_id;
    let only_waits_for_hooks = thread.is_in("ApplicationShutdownHooks", "runHooks");
    let is_started_for_it = thread.native_id >= handler.native_id && thread.is_in_app() && !only_waits_for_hooks;
    !is_pooled(thread) && (is_hook || is_started_for_it)
}

fn role_of_other(thread: &JavaThread, hooks_are_known: bool) -> ThreadRole {
    if is_job(thread) && thread.is_in_app() {
        ThreadRole::Work
    } else if thread.name == "main" {
        ThreadRole::Main
    } else if hooks_are_known || thread.daemon {
        ThreadRole::Background
    } else {
        ThreadRole::Foreground
    }
}

fn is_pooled(thread: &JavaThread) -> bool {
    thread.is_in("ThreadPoolExecutor", "runWorker")
        || thread.is_in("QueuedThreadPool", "runJob")
        || thread.is_in("ForkJoinPool", "runWorker")
}

fn is_job(thread: &JavaThread) -> bool {
    is_pooled(thread) && !thread.is_in("FutureTask", "runAndReset")
}

fn exits(thread: &JavaThread) -> bool {
    thread.is_in("java.lang.Shutdown", "exit")
}

fn describe(thread: &JavaThread, role: ThreadRole) -> Thread {
    let frames = dumps::shortened(thread.calls.iter().filter_map(|call| call.frame()));
    // System.exit waits for the hooks, so a hook that calls it waits for ever.
    let waits_for_itself = exits(thread) && role == ThreadRole::Cleanup;
    let state = if thread.deadlocked || waits_for_itself {
        ThreadState::Deadlocked
    } else if thread.is_running() {
        ThreadState::Running
    } else {
        ThreadState::Waiting
    };
    Thread {
        name: Some(thread.name.to_owned()),
        role,
        state,
        call: dumps::callee_of_app(&frames).or(thread.holder.map(|_| "synchronized".to_owned())),
        target: if exits(thread) { None } else { thread.holder.map(str::to_owned) },
        frames,
        ..Thread::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtimes::jvm::dump::parse;

    const DUMP: &str = r#"Full thread dump OpenJDK 64-Bit Server VM (21.0.4+7 mixed mode):

"main" #1 [11] prio=5 os_prio=0 tid=0x01 nid=11 waiting on condition
   java.lang.Thread.State: WAITING (parking)
	at java.util.concurrent.CountDownLatch.await(java.base@21.0.4/CountDownLatch.java:230)
	at shop.Main.main(Main.java:9)

"a "quoted" name" #20 [30] daemon prio=5 os_prio=0 tid=0x02 nid=30 runnable
   java.lang.Thread.State: RUNNABLE
	at shop.Stock$1.lambda$load$3(Stock.java:40)
	- locked <0x00a1> (a shop.Stock)
	at shop.Stock$$Lambda/0x0007.run(Unknown Source)

"released" #21 [31] daemon prio=5 os_prio=0 tid=0x03 nid=31 in Object.wait()
   java.lang.Thread.State: WAITING (on object monitor)
	at java.lang.Object.wait0(java.base@21.0.4/Native Method)
	- waiting on <0x00a1> (a shop.Stock)
	at org.quartz.Worker.run(Worker.java:5)
	- locked <0x00a1> (a shop.Stock)

"SIGTERM handler" #30 [50] daemon prio=9 os_prio=0 tid=0x04 nid=50 in Object.wait()
	at java.lang.ApplicationShutdownHooks.runHooks(java.base@21.0.4/ApplicationShutdownHooks.java:114)
	at java.lang.Shutdown.exit(java.base@21.0.4/Shutdown.java:167)

"Thread-0" #22 [51] prio=5 os_prio=0 tid=0x05 nid=51 waiting for monitor entry
   java.lang.Thread.State: BLOCKED (on object monitor)
	at shop.Stock.save(Stock.java:12)
	- waiting to lock <0x00a1> (a shop.Stock)

"VM Thread" os_prio=0 tid=0x06 nid=12 runnable
"#;

    #[test]
    fn the_hook_comes_first_and_then_the_holder_of_its_lock() {
        let describe = |thread: &Thread| {
            let frame = &thread.frames[0];
            let at = frame.at.as_deref().unwrap();
            format!("{:?} {:?} {} {at} {:?}", thread.role, thread.state, frame.function, thread.target)
        };
        assert_eq!(
            telling_threads(&parse(DUMP)).iter().map(describe).collect::<Vec<_>>(),
            [
                r#"Cleanup Waiting Stock.save shop/Stock.java:12 Some("a \"quoted\" name")"#,
                "Cleanup Running Stock$anonymous.lambda$load shop/Stock.java:40 None",
                "Main Waiting CountDownLatch.await java/util/concurrent/CountDownLatch.java:230 None",
            ]
        );
    }

    #[test]
    fn a_dump_that_is_cut_anywhere_has_no_hook_before_the_hook_s_first_frame() {
        let whole_hook = DUMP.find("Stock.java:12)").unwrap() + "Stock.java:12)".len();
        for end in 0..DUMP.len() {
            let has_hook = telling_threads(&parse(&DUMP[..end])).iter().any(|it| it.role == ThreadRole::Cleanup);
            assert_eq!(has_hook, end >= whole_hook, "cut at {end}");
        }
    }
}
