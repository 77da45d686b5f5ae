package lastgasp.agent;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** One timed piece of clean-up. */
final class Step {
    private static final AtomicInteger LAST_ID = new AtomicInteger();

    final int id = LAST_ID.incrementAndGet();
    private final Fields identity;
    private final boolean written;
    private final long started;
    private final AtomicBoolean open = new AtomicBoolean(true);

    /** Writes the step's `start`. */
    Step(String component, String hook, Fields more) {
        identity = new Fields().put("id", id).put("component", component).put("hook", hook);
        written = Journal.routine("start", new Fields().putAll(identity).put("instance", id).putAll(more));
        started = System.nanoTime();
    }

    boolean isOpen() {
        return open.get();
    }

    void succeed() {
        end("ok", null);
    }

    void timeOut() {
        end("timeout", null);
    }

    /** The error is a Throwable, or a message. */
    void fail(Object error) {
        end("error", error);
    }

    /** Only a step's first end counts. It runs in the app's threads, so it never throws. */
    private void end(String outcome, Object error) {
        if (!open.getAndSet(false) || !written && outcome.equals("ok")) return;
        try {
            Fields end = new Fields().putAll(identity).put("outcome", outcome);
            end.seconds("duration", System.nanoTime() - started);
            if (error instanceof Throwable) {
                end.put("error", Errors.describe((Throwable) error)).put("stack", Errors.stack((Throwable) error));
            } else if (error != null) {
                end.put("error", Masking.mask("error", error.toString()));
            }
            Journal.vital("end", end);
        } catch (Throwable ignored) {
            // The report shows the step as unfinished.
        }
    }
}
