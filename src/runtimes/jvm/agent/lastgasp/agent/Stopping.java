package lastgasp.agent;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** Watches the hooks, from the thread in which the JVM would only wait for them. */
final class Stopping {
    private static final long MILLISECOND = 1_000_000;
    private static final long FIRST_STACKS_AFTER = 400 * MILLISECOND;
    private static final long LONGEST_BETWEEN_STACKS = 2000 * MILLISECOND;
    private static final long ALIVE_EVERY = 750 * MILLISECOND;
    private static final int MAX_HOOKS = 1000;

    private final Trigger trigger = new Trigger();
    private final List<Hook> hooks = new ArrayList<>();
    private final Stacks stacks = new Stacks(hooks, trigger);
    private int untimedHooks;
    /** The threads as the shutdown found them. Null while the JVM ends for a reason of its own. */
    private Map<Thread, StackTraceElement[]> atBegin;
    private final List<Thread> running;
    private HaltGate gate;

    private Stopping(Collection<Thread> threads) {
        running = new ArrayList<>(threads);
    }

    static Stopping beforeHooks(Collection<Thread> threads, Map<Thread, Throwable> sites)
            throws IOException, ReflectiveOperationException {
        Stopping stopping = new Stopping(threads);
        for (Thread thread : threads) {
            if (stopping.hooks.size() < MAX_HOOKS || sites.containsKey(thread)) {
                stopping.hooks.add(new Hook(thread, stopping.hooks.size() + 1, sites.get(thread)));
            } else {
                stopping.untimedHooks++;
            }
        }
        if (stopping.isServiceStopping()) {
            Spring.watch(stopping.hooks);
            stopping.begin();
        }
        return stopping;
    }

    private boolean isServiceStopping() throws IOException {
        if (!Standalone.isActive()) return Journal.hasBegun();
        if (trigger.signal == null) return false;
        Journal.framing("begin", new Fields().put("v", 1).put("signal", trigger.signal));
        Journal.enterShutdown();
        return true;
    }

    private void begin() {
        atBegin = Threads.all();
        String signal = trigger.signal == null ? "SIGTERM" : trigger.signal;
        for (Hook hook : hooks) hook.introduce(signal);
        if (trigger.signal != null) Journal.routine("heard", new Fields().put("signal", signal));
        if (untimedHooks > 0) Journal.unobserved("some shutdown hooks", "limit", Integer.toString(MAX_HOOKS));
        for (Hook hook : hooks) hook.start();
        Uncaught.watch(Agent.mainThread, null);
        gate = HaltGate.close();
    }

    /** Returns when every hook has ended, or when a thread halts the JVM. */
    void watchHooks() throws IOException {
        try {
            leave(awaitHooks());
        } finally {
            if (gate != null) gate.open();
        }
    }

    /** It polls, because Thread.join would wait for a lock that the hook can hold. Returns a thread that halts. */
    private Thread awaitHooks() throws IOException {
        long started = System.nanoTime();
        long nextStacks = FIRST_STACKS_AFTER;
        long nextAlive = ALIVE_EVERY;
        while (endFinishedHooks()) {
            Thread halting = gate == null ? null : gate.halting();
            if (halting != null) return halting;
            long elapsed = System.nanoTime() - started;
            // A signal may come for a JVM that hangs in an exit of its own.
            if (atBegin == null && isServiceStopping()) begin();
            if (atBegin != null && elapsed >= nextAlive) {
                Journal.routine("alive", new Fields());
                nextAlive = elapsed + ALIVE_EVERY;
            }
            if (atBegin != null && elapsed >= nextStacks) {
                stacks.writeIfChanged();
                nextStacks = elapsed + Math.min(elapsed / 2, LONGEST_BETWEEN_STACKS);
            }
            // The JVM ignores an interrupt here too.
            Thread.interrupted();
            LockSupport.parkNanos(Math.min(MILLISECOND / 2 + elapsed / 200, 10 * MILLISECOND));
        }
        return null;
    }

    /** Returns whether any hook is still running. */
    private boolean endFinishedHooks() {
        while (!running.isEmpty() && !running.get(running.size() - 1).isAlive()) running.remove(running.size() - 1);
        for (Hook hook : hooks) {
            if (hook.step != null && hook.step.isOpen() && !hook.thread.isAlive()) hook.step.succeed();
        }
        return !running.isEmpty();
    }

    /** Whether a hook's work is done when that thread halts: it is the hook's own, or one that the hook waits for. */
    private static boolean endsWith(Thread hook, Thread halting) {
        if (hook == halting) return true;
        StackTraceElement[] stack = hook.getStackTrace();
        if (Frames.has(stack, "java.lang.Thread", "join")) {
            return Locks.of(Arrays.asList(hook, halting)).awaitedBy(hook) == halting;
        }
        // Nothing shows whom a latch waits for, and it is usually the main thread.
        return halting == Agent.mainThread && Frames.has(stack, "CountDownLatch", "await");
    }

    private void leave(Thread halting) {
        Fields leaving = trigger.departure();
        if (halting != null) {
            StackTraceElement[] stack = halting.getStackTrace();
            int caller = Frames.find(stack, "java.lang.Runtime", "halt") + 1;
            leaving = Trigger.exitAt(Arrays.copyOfRange(stack, caller, stack.length));
            for (Hook hook : hooks) {
                if (hook.step != null && hook.step.isOpen() && endsWith(hook.thread, halting)) {
                    hook.innermostStep().succeed();
                    hook.step.succeed();
                }
            }
        }
        if (atBegin != null) {
            leaving.put("cut", Cut.find(atBegin, hooks, halting));
            // After a halt, a hook may have ended in the meantime.
            endFinishedHooks();
        }
        Journal.sayDropped();
        Journal.vital("leaving", leaving);
        if (Standalone.isActive()) Journal.framing("exit", new Fields().put("code", trigger.status()));
    }
}
