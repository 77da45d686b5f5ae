package shop;

import static shop.Common.await;
import static shop.Common.join;
import static shop.Common.onShutdown;
import static shop.Common.pause;
import static shop.Common.serve;

import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.logging.Logger;

/** Shutdown hooks of many kinds. The argument chooses one. */
public final class Hooks {
    private static final Object STOCK = new Object();
    private static final Object PRICES = new Object();

    private Hooks() {}

    public static void main(String[] arguments) throws Exception {
        Hooks.class.getDeclaredMethod(arguments[0]).invoke(null);
        serve();
    }

    static void none() {}

    static void logging() {
        Logger.getLogger("shop").info("the JDK's logging adds a hook");
    }

    static void named() {
        Runtime runtime = Runtime.getRuntime();
        runtime.addShutdownHook(new Thread(() -> pause(200)));
        runtime.addShutdownHook(new Thread(() -> {}, "mail-closer-" + UUID.randomUUID()));
        runtime.addShutdownHook(new Thread(() -> {}, "s3-flusher-2"));
        runtime.addShutdownHook(new Thread(new CacheCloser()));
        Thread withdrawn = new Thread(() -> {}, "withdrawn");
        runtime.addShutdownHook(withdrawn);
        runtime.removeShutdownHook(withdrawn);
    }

    private static final class CacheCloser implements Runnable {
        @Override
        public void run() {}
    }

    /** Prints all that the agent could disturb. The hooks take turns, so that the order is fixed. */
    static void everything() {
        TreeSet<String> threads = new TreeSet<>();
        for (Thread thread : Thread.getAllStackTraces().keySet()) threads.add(thread.getName());
        System.out.println(threads + " " + new Thread().getName() + " " + canReachInternals());
        Thread failing = new Thread(Hooks::saveLedger);
        Thread handled = new Thread(() -> {
            pause(100);
            join(failing);
            saveLedger();
        });
        handled.setUncaughtExceptionHandler((thread, error) -> System.out.println("handled in " + thread.getName()));
        Runtime.getRuntime().addShutdownHook(failing);
        Runtime.getRuntime().addShutdownHook(handled);
        Runtime.getRuntime().addShutdownHook(new Thread() {
            @Override
            public synchronized void run() {
                pause(900);
                Common.join(handled);
                System.out.println("last hook " + new Thread().getName());
                Runtime.getRuntime().addShutdownHook(new Thread());
            }
        });
    }

    private static boolean canReachInternals() {
        try {
            Class.forName("java.lang.Shutdown").getDeclaredField("haltLock").setAccessible(true);
            return true;
        } catch (ReflectiveOperationException | RuntimeException refused) {
            return false;
        }
    }

    static void fails() {
        onShutdown(Hooks::saveLedger);
    }

    static void saveLedger() {
        throw new IllegalStateException("no login to postgres://shop:hunter2@db/ledger with " + System.getenv("API_TOKEN"));
    }

    static void hangs() {
        onShutdown(Hooks::drainOutbox);
    }

    static void drainOutbox() {
        System.out.println("draining");
        await(new CountDownLatch(1));
    }

    static void slow() {
        onShutdown(() -> {
            pause(1500);
            System.out.println("stopped");
        });
    }

    static void deadlocks() {
        CountDownLatch holding = new CountDownLatch(1);
        CountDownLatch stopping = new CountDownLatch(1);
        new Thread(() -> reprice(holding, stopping), "repricer").start();
        await(holding);
        onShutdown(() -> saveStock(stopping));
    }

    private static void reprice(CountDownLatch holding, CountDownLatch stopping) {
        synchronized (PRICES) {
            holding.countDown();
            await(stopping);
            synchronized (STOCK) {
                System.out.println("repriced");
            }
        }
    }

    private static void saveStock(CountDownLatch stopping) {
        synchronized (STOCK) {
            stopping.countDown();
            synchronized (PRICES) {
                System.out.println("saved");
            }
        }
    }

    /** A common way to end with status 0 in place of 143. */
    static void haltsWhenDone() {
        logging();
        onShutdown(() -> {
            pause(100);
            Runtime.getRuntime().halt(0);
        });
    }

    static void haltsTooEarly() {
        haltsWhenDone();
        Runtime.getRuntime().addShutdownHook(new Thread(Hooks::drainOutbox, "outbox"));
    }

    static void watchdogHalts() {
        onShutdown(() -> {
            new Thread(Hooks::giveUp, "watchdog").start();
            drainOutbox();
        });
    }

    private static void giveUp() {
        pause(50);
        Runtime.getRuntime().halt(0);
    }

    static void mainHaltsWhenDone() {
        Thread main = Thread.currentThread();
        CountDownLatch stopping = new CountDownLatch(1);
        onShutdown(() -> {
            stopping.countDown();
            join(main);
        });
        System.out.println("ready");
        await(stopping);
        giveUp();
    }

    static void mainFails() {
        Thread main = Thread.currentThread();
        CountDownLatch stopping = new CountDownLatch(1);
        onShutdown(() -> {
            stopping.countDown();
            join(main);
        });
        System.out.println("ready");
        await(stopping);
        saveLedger();
    }

    /** Is stuck in an exit of its own when the signal comes. */
    static void exitHangs() {
        onShutdown(() -> {
            System.out.println("ready");
            drainOutbox();
        });
        System.exit(3);
    }

    static void exits() {
        onShutdown(() -> System.out.println("hook ran"));
        System.exit(3);
    }

    /** Adds and removes hooks as some libraries do for each child process. */
    static void churns() {
        for (int count = 0; count < 200_000; count++) {
            Thread hook = new Thread();
            Runtime.getRuntime().addShutdownHook(hook);
            Runtime.getRuntime().removeShutdownHook(hook);
        }
        System.gc();
        System.out.println("heap " + (Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory()));
    }

    static void many() {
        for (int count = 0; count < 1200; count++) onShutdown(() -> System.out.print("."));
    }
}
