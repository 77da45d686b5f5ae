package shop;

import javax.annotation.PreDestroy;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.support.DefaultLifecycleProcessor;

/** A Spring context with each kind of clean-up. The argument says how they behave: well, fail, hang or never call back. */
public final class Beans {
    private static String mode;

    private Beans() {}

    public static void main(String[] arguments) {
        mode = arguments[0];
        // Without the time and the caller.
        System.setProperty("java.util.logging.SimpleFormatter.format", "%4$s %3$s %5$s%6$s%n");
        @SuppressWarnings("resource")
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        context.registerBeanDefinition("ledger", new RootBeanDefinition(Ledger.class));
        context.registerBeanDefinition("mailer", new RootBeanDefinition(Mailer.class));
        RootBeanDefinition pool = new RootBeanDefinition(Pool.class);
        pool.setDestroyMethodName("closePool");
        context.registerBeanDefinition("pool", pool);
        context.registerBeanDefinition("listener", new RootBeanDefinition(Listener.class));
        RootBeanDefinition processor = new RootBeanDefinition(DefaultLifecycleProcessor.class);
        processor.getPropertyValues().add("timeoutPerShutdownPhase", 1000);
        context.registerBeanDefinition("lifecycleProcessor", processor);
        context.addApplicationListener(new Registry());
        context.refresh();
        context.registerShutdownHook();
        Common.serve();
    }

    private static void cleanUp(String name) {
        System.out.println(name);
        if (mode.equals("fail")) throw new IllegalStateException(name + " is broken");
        Common.pause(mode.equals("hang") && name.equals("ledger") ? 50_000 : 100);
    }

    static final class Registry implements ApplicationListener<ContextClosedEvent> {
        @Override
        public void onApplicationEvent(ContextClosedEvent event) {
            cleanUp("registry");
        }
    }

    static final class Ledger {
        @PreDestroy
        void flushLedger() {
            cleanUp("ledger");
        }
    }

    static final class Mailer implements DisposableBean {
        @Override
        public void destroy() {
            cleanUp("mailer");
        }
    }

    static final class Pool {
        void closePool() {
            cleanUp("pool");
        }
    }

    static final class Listener implements SmartLifecycle {
        private volatile boolean running;

        @Override
        public void stop(Runnable callback) {
            if (mode.equals("fail")) cleanUp("listener");
            new Thread(() -> {
                stop();
                if (!mode.equals("silent")) callback.run();
            }).start();
        }

        @Override
        public void stop() {
            cleanUp("listener");
            running = false;
        }

        @Override
        public void start() {
            running = true;
        }

        @Override
        public boolean isRunning() {
            return running;
        }

        @Override
        public boolean isAutoStartup() {
            return true;
        }

        @Override
        public int getPhase() {
            return 0;
        }
    }
}
