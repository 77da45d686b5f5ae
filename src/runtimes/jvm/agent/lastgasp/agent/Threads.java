package lastgasp.agent;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Looks at the JVM's threads. */
final class Threads {
    private static final int MAX_THREADS = 2000;
    static final String OWN_NAME = "lastgasp";

    private Threads() {}

    /** Every thread with its stack, virtual threads too, but for the agent's own. */
    static Map<Thread, StackTraceElement[]> all() {
        Map<Thread, StackTraceElement[]> threads = Thread.getAllStackTraces();
        for (Iterator<Thread> each = threads.keySet().iterator(); each.hasNext(); ) {
            if (each.next().getName().equals(OWN_NAME)) each.remove();
        }
        try {
            if (hasCarrier(threads)) addVirtual(threads);
        } catch (ReflectiveOperationException | RuntimeException error) {
            Journal.failed("virtual threads", error);
        }
        return threads;
    }

    private static boolean hasCarrier(Map<Thread, StackTraceElement[]> threads) {
        for (Thread thread : threads.keySet()) {
            if (thread.getClass().getName().endsWith(".CarrierThread")) return true;
        }
        return false;
    }

    private static void addVirtual(Map<Thread, StackTraceElement[]> threads) throws ReflectiveOperationException {
        Internals.open("jdk.internal.vm");
        addContained(threads, Class.forName("jdk.internal.vm.ThreadContainers").getMethod("root").invoke(null));
    }

    private static void addContained(Map<Thread, StackTraceElement[]> threads, Object container)
            throws ReflectiveOperationException {
        Class<?> type = Class.forName("jdk.internal.vm.ThreadContainer");
        Iterator<?> members = list(type.getMethod("threads"), container);
        while (members.hasNext() && threads.size() < MAX_THREADS) {
            Thread thread = (Thread) members.next();
            if (isVirtual(thread)) threads.put(thread, thread.getStackTrace());
        }
        for (Iterator<?> each = list(type.getMethod("children"), container); each.hasNext(); ) {
            addContained(threads, each.next());
        }
    }

    private static Iterator<?> list(Method method, Object container) throws ReflectiveOperationException {
        return ((Stream<?>) method.invoke(container)).iterator();
    }

    static boolean isVirtual(Thread thread) {
        return thread.getClass().getName().equals("java.lang.VirtualThread");
    }

    /** The threads that wait to enter a monitor, but for virtual ones. */
    static List<Thread> blocked() {
        ThreadGroup root = Thread.currentThread().getThreadGroup();
        while (root.getParent() != null) root = root.getParent();
        Thread[] threads = new Thread[root.activeCount() + 8];
        int count = root.enumerate(threads);
        List<Thread> blocked = new ArrayList<>();
        for (int index = 0; index < count; index++) {
            if (threads[index].getState() == Thread.State.BLOCKED) blocked.add(threads[index]);
        }
        return blocked;
    }

    /**
     * Runs what may need a lock of the app's, such as a class loader's, in a thread that is given up after a second.
     * A deadlock in the app must not become the agent's.
     */
    static void runBounded(String what, Task task) {
        Thread thread = new Thread(OWN_NAME) {
            @Override
            public void run() {
                try {
                    task.run();
                } catch (Throwable error) {
                    Journal.failed(what, error);
                }
            }
        };
        thread.setDaemon(true);
        try {
            thread.start();
            Thread.interrupted();
            thread.join(1000);
            if (thread.isAlive()) Journal.unobserved(what, "limit", "1 s");
        } catch (InterruptedException | OutOfMemoryError error) {
            Journal.failed(what, error);
        }
    }

    interface Task {
        void run() throws Exception;
    }
}
