package lastgasp.agent;

import java.util.Arrays;
import java.util.List;

/** What made the JVM run its hooks, as the thread that runs them shows. */
final class Trigger {
    /** By number. A JVM stops on no others unless the app handles them. */
    private static final List<String> SIGNALS = Arrays.asList(
            "", "SIGHUP", "SIGINT", "", "", "", "", "", "", "", "SIGUSR1", "", "SIGUSR2", "", "", "SIGTERM");

    /** The signal whose handler this thread is, or null. */
    final String signal;
    /** The stack from the caller of System.exit on. Empty if the app did not call it. */
    final StackTraceElement[] caller;
    private final boolean isDefaultHandler;

    Trigger() {
        String thread = Thread.currentThread().getName();
        String name = thread.split(" ", 2)[0];
        signal = thread.endsWith(" handler") && SIGNALS.indexOf(name) > 0 ? name : null;

        StackTraceElement[] stack = new Throwable().getStackTrace();
        int exit = Frames.find(stack, "java.lang.System", "exit");
        if (exit < 0) exit = Frames.find(stack, "java.lang.Runtime", "exit");
        int handler = Frames.find(stack, "java.lang.Terminator$1", "handle");
        isDefaultHandler = handler >= 0 && signal != null;
        // The app's own handler may clean up, and then call the JVM's.
        if (exit < 0 && Frames.innermostOfApp(stack) >= 0) exit = handler;
        caller = Arrays.copyOfRange(stack, exit < 0 ? stack.length : exit + 1, stack.length);
    }

    /** Null where System.exit was given it, since no stack shows that. */
    Integer status() {
        return isDefaultHandler ? Integer.valueOf(128 + SIGNALS.indexOf(signal)) : null;
    }

    /** The fields of `leaving` that say how. */
    Fields departure() {
        if (caller.length > 0) return exitAt(caller).put("code", status());
        return new Fields().put("how", isDefaultHandler ? "raise" : "idle").put("code", status());
    }

    static Fields exitAt(StackTraceElement[] caller) {
        StackTraceElement frame = caller[Math.max(Frames.innermostOfApp(caller), 0)];
        return new Fields()
                .put("how", "exit")
                .put("function", Frames.function(frame))
                .put("at", Frames.at(frame))
                .put("stack", Frames.of(caller));
    }
}
