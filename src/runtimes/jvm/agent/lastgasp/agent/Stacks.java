package lastgasp.agent;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Writes where the threads are while the hooks are slow: the hooks, what they wait for, then the app's others. */
final class Stacks {
    /** In characters, which leaves room for some that take several bytes. */
    private static final int MAX_LENGTH = 40 << 10;

    private final List<Hook> hooks;
    private final Trigger trigger;
    private String written = "";

    Stacks(List<Hook> hooks, Trigger trigger) {
        this.hooks = hooks;
        this.trigger = trigger;
    }

    void writeIfChanged() {
        List<Fields> threads = describe();
        String text = threads.toString();
        if (!text.equals(written)) Journal.vital("stacks", new Fields().put("source", "probe").put("threads", threads));
        written = text;
    }

    private List<Fields> describe() {
        Map<Thread, StackTraceElement[]> rest = Threads.all();
        // Above the app's frames, this thread is in the agent.
        rest.put(Thread.currentThread(), trigger.caller);
        Locks locks = Locks.of(rest.keySet());
        List<Fields> threads = new ArrayList<>();
        Integer parkedStep = null;
        for (Hook hook : hooks) {
            // A hook that waits for another is followed by it, so each hook is left its own entry.
            Thread thread = hook.step.isOpen() ? hook.thread : null;
            int step = hook.innermostStep().id;
            while (thread != null && rest.containsKey(thread) && (thread == hook.thread || !isHook(thread))) {
                StackTraceElement[] stack = rest.remove(thread);
                if (stack.length > 0) {
                    threads.add(describe(thread, stack, locks).put("role", "cleanup").put("step", step));
                }
                thread = locks.awaitedBy(thread);
                if (thread == null && Frames.has(stack, "misc.Unsafe", "park")) parkedStep = step;
            }
        }
        for (Hook hook : hooks) rest.remove(hook.thread);
        List<Fields> others = others(rest, locks);
        // Nothing shows whom a latch, a future or an executor waits for, so the likeliest threads go with that step.
        for (Fields likely : others.subList(0, Math.min(others.size(), 2))) likely.put("step", parkedStep);
        threads.addAll(others);
        return fitting(threads);
    }

    private boolean isHook(Thread thread) {
        for (Hook hook : hooks) {
            if (hook.thread == thread) return true;
        }
        return false;
    }

    /** The threads that are in the app's code or deadlocked, with equal stacks counted once, jobs first. */
    private static List<Fields> others(Map<Thread, StackTraceElement[]> threads, Locks locks) {
        Map<List<StackTraceElement>, Thread> first = new LinkedHashMap<>();
        Map<Thread, Integer> counts = new HashMap<>();
        for (Map.Entry<Thread, StackTraceElement[]> entry : threads.entrySet()) {
            if (Frames.innermostOfApp(entry.getValue()) < 0 && !locks.isDeadlocked(entry.getKey())) continue;
            List<StackTraceElement> stack = Arrays.asList(entry.getValue());
            first.putIfAbsent(stack, entry.getKey());
            counts.put(first.get(stack), counts.getOrDefault(first.get(stack), 0) + 1);
        }
        List<Fields> jobs = new ArrayList<>();
        List<Fields> others = new ArrayList<>();
        List<Fields> last = new ArrayList<>();
        for (Thread thread : first.values()) {
            StackTraceElement[] stack = threads.get(thread);
            Fields fields = describe(thread, stack, locks);
            if (counts.get(thread) > 1) fields.put("count", counts.get(thread));
            if (isInPool(thread, stack) && !Cut.isPeriodic(stack)) {
                jobs.add(fields.put("role", "work"));
            } else {
                boolean isMain = thread == Agent.mainThread;
                (isMain || thread.isDaemon() ? last : others).add(fields.put("role", isMain ? "main" : "background"));
            }
        }
        jobs.addAll(others);
        jobs.addAll(last);
        return jobs;
    }

    /** Whether a thread runs a pool's job. */
    static boolean isInPool(Thread thread, StackTraceElement[] stack) {
        return Threads.isVirtual(thread)
                || Frames.has(stack, "ThreadPoolExecutor", "runWorker")
                || Frames.has(stack, "QueuedThreadPool", "runJob")
                || Frames.has(stack, "ForkJoinTask", "doExec");
    }

    private static Fields describe(Thread thread, StackTraceElement[] stack, Locks locks) {
        // System.exit never returns while the hooks run, so one that waits for it waits for ever.
        boolean exits = thread == Thread.currentThread() || Frames.has(stack, "java.lang.Shutdown", "exit");
        Thread awaited = locks.awaitedBy(thread);
        boolean isAtMonitor = thread.getState() == Thread.State.BLOCKED && call(stack) == null;
        return new Fields()
                .put("name", name(thread))
                .put("state", exits || locks.isDeadlocked(thread) ? "deadlocked" : state(thread, stack))
                .put("call", exits ? "System.exit" : isAtMonitor ? "synchronized" : call(stack))
                .put("target", awaited == null || exits ? null : name(awaited))
                .put("frames", Frames.of(stack));
    }

    static String name(Thread thread) {
        return thread.getName().isEmpty() ? null : Masking.mask("name", thread.getName());
    }

    /** A thread that waits for a socket counts as runnable. */
    static String state(Thread thread, StackTraceElement[] stack) {
        boolean isNative = stack.length > 0 && stack[0].isNativeMethod();
        return thread.getState() == Thread.State.RUNNABLE && !isNative ? "running" : "waiting";
    }

    /** The library's method that the app called. */
    static String call(StackTraceElement[] stack) {
        int callee = Frames.innermostOfApp(stack) - 1;
        while (callee >= 0 && Frames.isGenerated(stack[callee])) callee--;
        return callee < 0 ? null : Frames.function(stack[callee]);
    }

    /** The first of the threads, as many as a line holds. */
    static List<Fields> fitting(List<Fields> threads) {
        int length = 0;
        for (int count = 0; count < threads.size(); count++) {
            length += threads.get(count).toString().length() + 2;
            if (length > MAX_LENGTH) return threads.subList(0, count);
        }
        return threads;
    }
}
