package lastgasp.agent;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;

/** Sees the errors of beans. Spring only logs them, so this stands in for the loggers that get them. */
final class SpringLog extends Wrapper {
    /** The step of the bean that this thread is destroying. */
    static final ThreadLocal<Step> DESTROYING = new ThreadLocal<>();

    private SpringLog(Object logger) {
        super(logger);
    }

    static void watch(Object factory) throws ReflectiveOperationException {
        wrap(Internals.field(Spring.type(factory, "beans.factory.support.DisposableBeanAdapter"), "logger"), null);
        Class<?> annotations = Spring.type(factory, "beans.factory.annotation.InitDestroyAnnotationBeanPostProcessor");
        for (Object processor : (List<?>) Internals.get(factory, "beanPostProcessors")) {
            if (annotations.isInstance(processor)) wrap(Internals.field(annotations, "logger"), processor);
        }
    }

    private static void wrap(Field field, Object owner) throws ReflectiveOperationException {
        Object wrapped = new SpringLog(field.get(owner)).as(field.getType());
        if (Modifier.isStatic(field.getModifiers())) {
            Internals.setConstant(field, wrapped);
        } else {
            field.set(owner, wrapped);
        }
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        Step step = DESTROYING.get();
        String name = method.getName();
        if (step == null) return forward(method, arguments);
        // Spring logs an error's stack only when it debugs. The real logger still drops what is below its level.
        if (name.equals("isWarnEnabled") || name.equals("isDebugEnabled") && Agent.isRehearsal()) return true;
        if (name.equals("warn") || name.equals("error")) record(step, arguments);
        return forward(method, arguments);
    }

    private static void record(Step step, Object[] arguments) {
        boolean hasError = arguments.length > 1 && arguments[1] instanceof Throwable;
        if (hasError) hideIn((Throwable) arguments[1]);
        step.fail(arguments[hasError ? 1 : 0]);
    }
}
