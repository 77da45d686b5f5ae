package lastgasp.agent;

import java.lang.reflect.Field;
import java.lang.reflect.Method;

/** Times the listeners of a context's ContextClosedEvent together, and sees an error that stops them. */
final class SpringEvents extends Wrapper {
    private static final String EVENT = "ContextClosedEvent";

    private final Hook hook;

    private SpringEvents(Object multicaster, Hook hook) {
        super(multicaster);
        this.hook = hook;
    }

    static void watch(Object context, Hook hook) throws ReflectiveOperationException {
        Field field = Internals.field(context.getClass(), "applicationEventMulticaster");
        Object multicaster = field.get(context);
        if (multicaster != null) field.set(context, new SpringEvents(multicaster, hook).as(field.getType()));
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        if (!method.getName().equals("multicastEvent") || !arguments[0].getClass().getName().endsWith(EVENT)) {
            return forward(method, arguments);
        }
        return forwardAs(hook.startInner(EVENT, "listeners"), method, arguments);
    }
}
