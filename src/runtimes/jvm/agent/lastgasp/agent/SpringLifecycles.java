package lastgasp.agent;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/** Times each Lifecycle bean's stop, which includes the drain of Spring Boot's web server. */
final class SpringLifecycles {
    private static final String[] INTERFACES = {"context.Lifecycle", "context.SmartLifecycle", "context.Phased"};

    private final Hook hook;
    private final Queue<Step> started = new ConcurrentLinkedQueue<>();

    SpringLifecycles(Hook hook) {
        this.hook = hook;
    }

    /** Has the processor get wrapped beans from its factory. Nobody else gets them. */
    void watch(Object processor) throws ReflectiveOperationException {
        if (processor == null) return;
        Field field = Internals.field(processor.getClass(), "beanFactory");
        List<Class<?>> interfaces = new ArrayList<>();
        for (String name : INTERFACES) interfaces.add(Spring.type(processor, name));
        field.set(processor, new Factory(field.get(processor), processor, interfaces).as(field.getType()));
    }

    /** Spring has gone on to destroy the beans, so it no longer waits for a stop that has not called back. */
    void giveUp() {
        for (Step step = started.poll(); step != null; step = started.poll()) step.timeOut();
    }

    private final class Factory extends Wrapper {
        private final Object processor;
        private final List<Class<?>> interfaces;

        Factory(Object factory, Object processor, List<Class<?>> interfaces) {
            super(factory);
            this.processor = processor;
            this.interfaces = interfaces;
        }

        @Override
        public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
            Object bean = forward(method, arguments);
            if (!method.getName().equals("getBean") || bean == processor || !interfaces.get(0).isInstance(bean)) {
                return bean;
            }
            List<Class<?>> implemented = new ArrayList<>();
            for (Class<?> type : interfaces) {
                if (type.isInstance(bean)) implemented.add(type);
            }
            return new Bean(bean, String.valueOf(arguments[0])).as(implemented.toArray(new Class<?>[0]));
        }
    }

    private final class Bean extends Wrapper {
        private final String name;

        Bean(Object bean, String name) {
            super(bean);
            this.name = name;
        }

        @Override
        public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
            Step step = method.getName().equals("stop") ? hook.startInner(Names.ofBean(name), "stop") : null;
            if (step == null || arguments == null) return forwardAs(step, method, arguments);
            started.add(step);
            try {
                return forward(method, endThen(step, (Runnable) arguments[0]));
            } catch (Throwable error) {
                step.fail(error);
                throw error;
            }
        }
    }

    private static Runnable endThen(Step step, Runnable callback) {
        return new Runnable() {
            @Override
            public void run() {
                step.succeed();
                callback.run();
            }
        };
    }
}
