package lastgasp.agent;

import java.lang.reflect.Method;
import java.util.Map;

/** Times the destruction of one bean: its @PreDestroy method, destroy() and destroy method together. */
final class SpringBeans extends Wrapper {
    private final String name;
    private final Hook hook;
    private final SpringLifecycles lifecycles;

    private SpringBeans(Object adapter, String name, Hook hook, SpringLifecycles lifecycles) {
        super(adapter);
        this.name = name;
        this.hook = hook;
        this.lifecycles = lifecycles;
    }

    static void watch(Object factory, Hook hook, SpringLifecycles lifecycles) throws ReflectiveOperationException {
        Class<?> disposable = Spring.type(factory, "beans.factory.DisposableBean");
        @SuppressWarnings("unchecked")
        Map<String, Object> beans = (Map<String, Object>) Internals.get(factory, "disposableBeans");
        // Spring guards the map with its own monitor.
        synchronized (beans) {
            for (Map.Entry<String, Object> bean : beans.entrySet()) {
                bean.setValue(new SpringBeans(bean.getValue(), bean.getKey(), hook, lifecycles).as(disposable));
            }
        }
        SpringLog.watch(factory);
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        if (!method.getName().equals("destroy")) return forward(method, arguments);
        lifecycles.giveUp();
        Step step = hook.startInner(Names.ofBean(name), "destroy");
        SpringLog.DESTROYING.set(step);
        try {
            return forwardAs(step, method, arguments);
        } finally {
            SpringLog.DESTROYING.remove();
        }
    }
}
