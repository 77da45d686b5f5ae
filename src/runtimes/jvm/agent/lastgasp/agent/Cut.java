package lastgasp.agent;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;

/**
 * Finds what the JVM's halt cuts. The JVM waits for hooks alone, so most of the threads that it cuts are loops that
 * were never meant to end. In doubt, a thread counts as one of those.
 */
final class Cut implements Threads.Task {
    /** A library's method whose name starts so waits for work or serves for ever. */
    private static final String[] IDLE_CALLS = {
        "accept", "await", "block", "consume", "hasnext", "join", "listen", "loop", "next", "park", "poll", "receive",
        "run", "select", "serve", "start", "subscribe", "sync", "take", "wait",
    };

    private static final long WAKING_NANOS = 30_000_000;

    private final Map<Thread, StackTraceElement[]> atBegin;
    private final Map<Thread, StackTraceElement[]> suspects;
    private final Map<Thread, String> roles = new ConcurrentHashMap<>();
    private OwnCode code;

    private Cut(Map<Thread, StackTraceElement[]> atBegin, Map<Thread, StackTraceElement[]> suspects) {
        this.atBegin = atBegin;
        this.suspects = suspects;
    }

    static List<Fields> find(Map<Thread, StackTraceElement[]> atBegin, List<Hook> hooks, Thread halting) {
        // A thread that a hook has just woken may not have had its turn yet.
        if (Agent.isRehearsal() && halting == null) LockSupport.parkNanos(WAKING_NANOS);
        Map<Thread, StackTraceElement[]> suspects = Threads.all();
        suspects.remove(Thread.currentThread());
        suspects.remove(halting);
        List<Fields> threads = new ArrayList<>();
        for (Hook hook : hooks) {
            StackTraceElement[] stack = suspects.remove(hook.thread);
            if (stack != null && hook.step.isOpen()) {
                threads.add(describe(hook.thread, stack, "cleanup").put("step", hook.innermostStep().id));
            }
        }
        for (Thread thread : new ArrayList<>(suspects.keySet())) {
            if (!isSuspect(thread, suspects.get(thread), atBegin.get(thread))) suspects.remove(thread);
        }
        Cut cut = new Cut(atBegin, suspects);
        if (!suspects.isEmpty()) Threads.runBounded("the threads that the exit cuts", cut);
        threads.addAll(cut.stillRunning());
        return Stacks.fitting(threads);
    }

    private static Fields describe(Thread thread, StackTraceElement[] stack, String role) {
        return new Fields()
                .put("name", Stacks.name(thread))
                .put("role", role)
                .put("state", Stacks.state(thread, stack))
                .put("call", Stacks.call(stack))
                .put("frames", Frames.of(stack));
    }

    /** Reading the classes took time, in which a thread may have finished. */
    private List<Fields> stillRunning() {
        List<Fields> threads = new ArrayList<>();
        for (Map.Entry<Thread, String> role : roles.entrySet()) {
            Thread thread = role.getKey();
            StackTraceElement[] stack = thread.getStackTrace();
            if (isSuspect(thread, stack, atBegin.get(thread)) && !isIdle(stack)) {
                threads.add(describe(thread, stack, role.getValue()));
            }
        }
        return threads;
    }

    /** Rules out what the stack alone shows to be harmless. */
    private static boolean isSuspect(Thread thread, StackTraceElement[] stack, StackTraceElement[] earlier) {
        int outermost = Frames.outermostOfApp(stack);
        if (outermost < 0 || Frames.has(stack, "java.lang.Shutdown", "exit") || isPeriodic(stack)) return false;
        if (thread == Agent.mainThread) return hasMovedOn(stack, earlier);
        // A daemon that the app runs itself has been declared fit to cut.
        return !thread.isDaemon() || Stacks.isInPool(thread, stack) || isCalledBack(stack);
    }

    static boolean isPeriodic(StackTraceElement[] stack) {
        return Frames.has(stack, "FutureTask", "runAndReset")
                || Frames.has(stack, "java.util.TimerThread", "mainLoop")
                || Frames.has(stack, "ReschedulingRunnable", "run");
    }

    /** Whether a library that is not the JDK's core called the app, as a server calls a handler. */
    private static boolean isCalledBack(StackTraceElement[] stack) {
        for (int position = Frames.outermostOfApp(stack) + 1; position < stack.length; position++) {
            String name = stack[position].getClassName();
            boolean isPlumbing = name.startsWith("java.") || name.startsWith("kotlin") || name.startsWith("scala.");
            if (!isPlumbing && !Frames.isGenerated(stack[position])) return true;
        }
        return false;
    }

    /** Whether a thread has left the place where the shutdown found it waiting. */
    private static boolean hasMovedOn(StackTraceElement[] stack, StackTraceElement[] earlier) {
        if (earlier == null || Frames.innermostOfApp(earlier) < 0) return false;
        int earlierPosition = Frames.innermostOfApp(earlier);
        int position = stack.length - (earlier.length - earlierPosition);
        return position < 0 || !stack[position].equals(earlier[earlierPosition]);
    }

    @Override
    public void run() throws Exception {
        code = new OwnCode();
        for (Map.Entry<Thread, StackTraceElement[]> suspect : suspects.entrySet()) {
            String role = role(suspect.getKey(), suspect.getValue());
            if (role != null) roles.put(suspect.getKey(), role);
        }
    }

    /** Null for a thread whose end loses nothing. */
    private String role(Thread thread, StackTraceElement[] stack) throws Exception {
        Place place = code.place(stack);
        if (place == Place.BACKGROUND || isIdle(stack)) return null;
        if (place == Place.CONSUMER) return "work";

        StackTraceElement[] earlier = atBegin.get(thread);
        boolean isJob = Stacks.isInPool(thread, stack) || isCalledBack(stack);
        if (thread == Agent.mainThread) {
            // A main thread that was busy at the signal is still starting up, or is the app's one long job.
            return code.place(earlier) == Place.BACKGROUND || isIdle(earlier) ? "cleanup" : null;
        }
        if (earlier == null) return isJob ? "work" : "cleanup";
        boolean wasIdle = Frames.innermostOfApp(earlier) < 0;
        // A task that schedules itself anew looks like any other delayed one, but is over at once.
        if (wasIdle && Frames.has(stack, "ScheduledFutureTask", "run") && thread.getState() == Thread.State.RUNNABLE) {
            return null;
        }
        return isJob || code.place(earlier) == Place.STRAIGHT && !isIdle(earlier) ? "work" : "cleanup";
    }

    private static boolean isIdle(StackTraceElement[] stack) {
        String call = Stacks.call(stack);
        if (call == null || call.startsWith("CompletableFuture.") && isCalledBack(stack)) return false;
        // Standard input, or a child's output.
        if (Frames.has(stack, "java.io.FileInputStream", "read")) return true;
        String method = call.substring(call.lastIndexOf('.') + 1).toLowerCase(Locale.ROOT);
        for (String idle : IDLE_CALLS) {
            if (method.startsWith(idle)) return true;
        }
        return false;
    }
}
