package lastgasp.agent;

/** Records the error that ends a thread, and passes it on to the handler that would have had it. */
final class Uncaught implements Thread.UncaughtExceptionHandler {
    private final Thread.UncaughtExceptionHandler next;
    /** Null for the main thread, whose clean-up becomes a step only when it fails. */
    private final Step step;

    private Uncaught(Thread.UncaughtExceptionHandler next, Step step) {
        this.next = next;
        this.step = step;
    }

    static void watch(Thread thread, Step step) {
        Thread.UncaughtExceptionHandler next = thread.getUncaughtExceptionHandler();
        // A thread that has ended has none.
        if (next != null) thread.setUncaughtExceptionHandler(new Uncaught(next, step));
    }

    @Override
    public void uncaughtException(Thread thread, Throwable error) {
        try {
            if (step != null) {
                step.fail(error);
            } else if (!Errors.isFromInterrupt(error) && Frames.innermostOfApp(error.getStackTrace()) >= 0) {
                new Step("main", null, new Fields()).fail(error);
            }
        } catch (Throwable ignored) {
            // The app's handler matters more.
        }
        next.uncaughtException(thread, error);
    }
}
