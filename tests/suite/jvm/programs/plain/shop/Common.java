package shop;

import java.util.concurrent.CountDownLatch;

final class Common {
    private Common() {}

    static void pause(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException error) {
            throw new IllegalStateException(error);
        }
    }

    static void await(CountDownLatch latch) {
        try {
            latch.await();
        } catch (InterruptedException error) {
            throw new IllegalStateException(error);
        }
    }

    static void join(Thread thread) {
        try {
            thread.join();
        } catch (InterruptedException error) {
            throw new IllegalStateException(error);
        }
    }

    static void onShutdown(Runnable hook) {
        Runtime.getRuntime().addShutdownHook(new Thread(hook));
    }

    /** Says that the signal may come, and never returns. */
    static void serve() {
        System.out.println("ready");
        await(new CountDownLatch(1));
    }
}
