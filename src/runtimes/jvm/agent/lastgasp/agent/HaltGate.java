package lastgasp.agent;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Holds the lock that Runtime.halt needs, which gives the time to see who called it and what it cuts. An app halts when
 * all else is stuck, so this thread writes nothing, and lets go by itself.
 */
final class HaltGate extends Thread {
    private static final long LOOK_EVERY_MILLIS = 5;
    /** After this many looks the gate opens for a moment, for a caller that cannot be found, such as a virtual thread. */
    private static final int LOOKS_PER_HOLD = 40;
    /** A stack may stop every thread for a moment, and a busy server has many that are blocked. */
    private static final int STACKS_PER_LOOK = 2;

    private final Object lock;
    private final long patienceMillis = Agent.isRehearsal() ? 2000 : 300;
    private final CountDownLatch closed = new CountDownLatch(1);
    private final CountDownLatch released = new CountDownLatch(1);
    /** Threads that have stayed blocked since their stack showed another lock. */
    private final List<Thread> blockedElsewhere = new ArrayList<>();
    private volatile Thread halting;

    private HaltGate(Object lock) {
        super(Threads.OWN_NAME);
        this.lock = lock;
        setDaemon(true);
    }

    /** Null if that fails, and a halt then goes unseen. */
    static HaltGate close() {
        try {
            HaltGate gate = new HaltGate(Internals.field(Class.forName("java.lang.Shutdown"), "haltLock").get(null));
            gate.start();
            gate.closed.await(20, TimeUnit.MILLISECONDS);
            return gate;
        } catch (ReflectiveOperationException | InterruptedException | RuntimeException | OutOfMemoryError error) {
            return null;
        }
    }

    /** The thread that waits inside Runtime.halt, or null. */
    Thread halting() {
        return halting;
    }

    void open() {
        released.countDown();
    }

    @Override
    public void run() {
        try {
            while (holdForAWhile()) Thread.sleep(1);
        } catch (Throwable error) {
            // The gate is open, and the app must not hear of it.
        }
    }

    /** Returns whether to hold it again. */
    private boolean holdForAWhile() throws InterruptedException {
        synchronized (lock) {
            closed.countDown();
            for (int looks = 0; looks < LOOKS_PER_HOLD; looks++) {
                if (released.await(LOOK_EVERY_MILLIS, TimeUnit.MILLISECONDS)) return false;
                halting = findCaller();
                if (halting != null) {
                    released.await(patienceMillis, TimeUnit.MILLISECONDS);
                    return false;
                }
            }
            return true;
        }
    }

    private Thread findCaller() {
        List<Thread> blocked = Threads.blocked();
        blockedElsewhere.retainAll(blocked);
        blocked.removeAll(blockedElsewhere);
        // Hooks and watchdogs are among the newest.
        for (int index = blocked.size() - 1; index >= Math.max(blocked.size() - STACKS_PER_LOOK, 0); index--) {
            Thread thread = blocked.get(index);
            if (Frames.has(thread.getStackTrace(), "java.lang.Shutdown", "halt")) return thread;
            blockedElsewhere.add(thread);
        }
        return null;
    }
}
