package lastgasp.agent;

import java.lang.management.LockInfo;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Which thread waits for which: for a lock that the other holds, or for its end. */
final class Locks {
    private final Map<Thread, Thread> awaited = new HashMap<>();
    /** Those whose wait has a time limit, and so is no deadlock. */
    private final Set<Thread> bounded = new HashSet<>();

    private Locks() {}

    static Locks of(Collection<Thread> threads) {
        Locks locks = new Locks();
        try {
            locks.read(threads);
        } catch (LinkageError | SecurityException noManagementModule) {
            // The stacks still show where each thread waits.
        }
        return locks;
    }

    private void read(Collection<Thread> threads) {
        Map<Long, Thread> byId = new HashMap<>();
        Map<Integer, Thread> byIdentity = new HashMap<>();
        long[] ids = new long[threads.size()];
        for (Thread thread : threads) {
            ids[byId.size()] = thread.getId();
            byId.put(thread.getId(), thread);
            byIdentity.put(System.identityHashCode(thread), thread);
        }
        for (ThreadInfo info : ManagementFactory.getThreadMXBean().getThreadInfo(ids)) {
            LockInfo lock = info == null ? null : info.getLockInfo();
            if (lock == null) continue;
            // Thread.join waits on the thread's own monitor.
            Thread other = byIdentity.get(lock.getIdentityHashCode());
            if (other == null) other = byId.get(info.getLockOwnerId());
            Thread thread = byId.get(info.getThreadId());
            if (other == null || other == thread && info.getThreadState() == Thread.State.BLOCKED) continue;
            awaited.put(thread, other);
            if (info.getThreadState() == Thread.State.TIMED_WAITING) bounded.add(thread);
        }
    }

    Thread awaitedBy(Thread thread) {
        return awaited.get(thread);
    }

    /** Whether its wait leads into a circle, or to the thread that waits for every hook. */
    boolean isDeadlocked(Thread thread) {
        Set<Thread> seen = new HashSet<>();
        for (Thread next = thread; next != null && !bounded.contains(next); next = awaited.get(next)) {
            if (next == Thread.currentThread()) return next != thread;
            if (!seen.add(next)) return true;
        }
        return false;
    }
}
