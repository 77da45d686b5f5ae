package lastgasp.agent;

import java.lang.reflect.Field;
import java.util.AbstractSet;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Set;

/** Stands in for the JVM's table of hooks, to learn where each was added and when they are run. */
final class HookTable extends IdentityHashMap<Thread, Thread> {
    private static final long serialVersionUID = 1;
    private static final String HOOKS = "java.lang.ApplicationShutdownHooks";

    /** An app that leaks hooks must not leak their stacks too. */
    private static final int MAX_SITES = 100;

    /** The JVM calls this table only under its own lock. */
    private final transient Map<Thread, Throwable> sites = new IdentityHashMap<>();

    static void install() throws ReflectiveOperationException {
        Internals.open("java.lang");
        Class<?> owner = Class.forName(HOOKS);
        Field field = Internals.field(owner, "hooks");
        synchronized (owner) {
            HookTable table = new HookTable();
            for (Object earlier : ((Map<?, ?>) field.get(null)).keySet()) table.put((Thread) earlier, (Thread) earlier);
            table.sites.clear();
            field.set(null, table);
        }
    }

    @Override
    public Thread put(Thread hook, Thread same) {
        if (sites.size() < MAX_SITES) sites.put(hook, new Throwable());
        return super.put(hook, same);
    }

    @Override
    public Thread remove(Object hook) {
        sites.remove(hook);
        return super.remove(hook);
    }

    @Override
    public Set<Thread> keySet() {
        Set<Thread> hooks = super.keySet();
        try {
            // Some libraries read the table by reflection.
            StackTraceElement[] stack = new Throwable().getStackTrace();
            return stack.length > 1 && !stack[1].getClassName().equals(HOOKS) ? hooks : new Running(hooks, sites);
        } catch (Throwable outOfMemory) {
            return hooks;
        }
    }

    /** The JVM goes through its hooks twice: to start them, and to wait for them. It still does both itself. */
    private static final class Running extends AbstractSet<Thread> {
        private final Set<Thread> hooks;
        private final Map<Thread, Throwable> sites;
        private int passes;
        private Stopping stopping;

        Running(Set<Thread> hooks, Map<Thread, Throwable> sites) {
            this.hooks = hooks;
            this.sites = sites;
        }

        @Override
        public Iterator<Thread> iterator() {
            passes++;
            try {
                if (passes == 1) stopping = Stopping.beforeHooks(hooks, sites);
                if (passes == 2 && stopping != null) stopping.watchHooks();
            } catch (Throwable error) {
                giveUp(error);
            }
            return hooks.iterator();
        }

        private static void giveUp(Throwable error) {
            try {
                Journal.failed("shutdown hooks", error);
                // The steps that were started will get no end, so their lack must prove nothing.
                Journal.framing("dropped", new Fields().put("count", 1));
            } catch (Throwable outOfMemory) {
                // The hooks must run all the same.
            }
        }

        @Override
        public int size() {
            return hooks.size();
        }
    }
}
