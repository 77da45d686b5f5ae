package shop;

import java.util.concurrent.CountDownLatch;

/** A job on a virtual thread, which the JVM's own lists of threads leave out. */
public final class Virtual {
    private Virtual() {}

    public static void main(String[] arguments) {
        CountDownLatch started = new CountDownLatch(1);
        Thread.ofVirtual().start(() -> chargeCard(started));
        Runtime.getRuntime().addShutdownHook(Thread.ofVirtual().unstarted(() -> Common.pause(100)));
        Common.await(started);
        Common.serve();
    }

    private static void chargeCard(CountDownLatch started) {
        started.countDown();
        Common.pause(50_000);
    }
}
