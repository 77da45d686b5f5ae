package lastgasp.agent;

import java.util.Arrays;

/** One shutdown hook: a listener, and the step that times it. */
final class Hook {
    final Thread thread;
    private final int owner;
    /** What the hook runs: its Runnable, or the thread itself. */
    final Object body;
    /** The stack that added it, from its author on. */
    private final StackTraceElement[] site;
    volatile Step step;
    /** The step inside it that its thread is running, such as a bean's. */
    volatile Step inner;

    Hook(Thread thread, int owner, Throwable added) throws ReflectiveOperationException {
        this.thread = thread;
        this.owner = owner;
        body = body(thread);
        StackTraceElement[] stack = added == null ? new StackTraceElement[0] : added.getStackTrace();
        site = Arrays.copyOfRange(stack, author(stack), stack.length);
    }

    /** The position of the frame that wrote the hook's lambda, which may have had a helper add it. */
    private int author(StackTraceElement[] stack) {
        int caller = Frames.find(stack, "java.lang.Runtime", "addShutdownHook") + 1;
        for (int position = caller; position < stack.length; position++) {
            if (body.getClass().getName().startsWith(stack[position].getClassName() + "$$Lambda")) return position;
        }
        return caller;
    }

    private static Object body(Thread thread) throws ReflectiveOperationException {
        Object task;
        try {
            task = Internals.field(Thread.class, "target").get(thread);
        } catch (NoSuchFieldException sinceJava19) {
            Object holder = Internals.field(Thread.class, "holder").get(thread);
            task = holder == null ? null : Internals.get(holder, "task");
        }
        return task == null ? thread : task;
    }

    /** Writes the `listener` event. */
    void introduce(String signal) {
        boolean isAddedByApp = site.length > 0 && Frames.isApp(site[0]);
        String library = isAddedByApp ? null : Frames.library(body.getClass().getName());
        int via = library == null ? -1 : Frames.innermostOfApp(site);
        Journal.routine("listener", new Fields()
                .put("owner", owner)
                .put("signal", signal)
                .put("function", site.length > 0 ? Frames.function(site[0]) : null)
                .put("at", at())
                .put("package", library)
                .put("via", via < 0 ? null : Frames.at(site[via])));
    }

    void start() {
        step = new Step(component(), "shutdownHook", new Fields().put("owner", owner).put("at", at()));
        Uncaught.watch(thread, step);
    }

    /** Starts a step inside this hook. Null if that fails, which must not keep the clean-up from running. */
    Step startInner(String component, String kind) {
        try {
            Step started = new Step(component, kind, new Fields().put("parent", step.id).put("owner", owner));
            inner = started;
            return started;
        } catch (Throwable outOfMemory) {
            return null;
        }
    }

    Step innermostStep() {
        Step latest = inner;
        return latest != null && latest.isOpen() ? latest : step;
    }

    /** The thread's own name, else the class that it runs, else the method that added it. */
    private String component() {
        String given = Names.ofThread(thread.getName());
        if (given != null) return given;
        String className = body.getClass().getName();
        boolean isNamed = body.getClass() != Thread.class && !Threads.isVirtual(thread)
                && Names.ofClass(className).equals(Frames.withoutPackage(className));
        return isNamed || site.length == 0 ? Names.ofClass(className) : Names.ofMethod(site[0]);
    }

    private String at() {
        return site.length > 0 ? Frames.at(site[0]) : null;
    }
}
