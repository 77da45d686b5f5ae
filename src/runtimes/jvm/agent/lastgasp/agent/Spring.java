package lastgasp.agent;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Finds the Spring contexts that the hooks are about to close, and has their lifecycles and beans timed. */
final class Spring implements Threads.Task {
    private static final String PACKAGE = "org.springframework.";

    private final Hook hook;

    private Spring(Hook hook) {
        this.hook = hook;
    }

    static void watch(List<Hook> hooks) {
        for (Hook hook : hooks) {
            String body = hook.body.getClass().getName();
            boolean closesContexts = body.equals(PACKAGE + "boot.SpringApplicationShutdownHook")
                    || body.startsWith(PACKAGE + "context.support.AbstractApplicationContext$");
            if (!closesContexts) continue;
            if (System.getProperty("java.security.manager") == null) {
                Threads.runBounded("Spring beans", new Spring(hook));
            } else {
                // The agent's frames would take the beans' permissions away.
                Journal.unobserved("Spring beans", "disabled", "java.security.manager");
            }
        }
    }

    @Override
    public void run() throws ReflectiveOperationException {
        for (Object context : contexts()) {
            Object factory = context.getClass().getMethod("getBeanFactory").invoke(context);
            SpringLifecycles lifecycles = new SpringLifecycles(hook);
            SpringBeans.watch(factory, hook, lifecycles);
            lifecycles.watch(Internals.get(context, "lifecycleProcessor"));
            SpringEvents.watch(context, hook);
        }
    }

    private List<Object> contexts() throws ReflectiveOperationException {
        List<Object> contexts = new ArrayList<>();
        if (hook.body instanceof Thread) {
            contexts.add(Internals.get(hook.body, "this$0"));
        } else {
            contexts.addAll((Collection<?>) Internals.get(hook.body, "contexts"));
        }
        return contexts;
    }

    /** One of Spring's types, as an object of Spring's sees it. */
    static Class<?> type(Object beside, String name) throws ClassNotFoundException {
        return Class.forName(PACKAGE + name, false, beside.getClass().getClassLoader());
    }
}
