package shop;

import static shop.Common.await;
import static shop.Common.onShutdown;
import static shop.Common.pause;

import java.util.Arrays;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;

/** Work and clean-up of every kind that the halt cuts. */
public final class Jobs {
    private static final CountDownLatch BUSY = new CountDownLatch(5);
    private static final CountDownLatch CLEANING = new CountDownLatch(2);

    private Jobs() {}

    public static void main(String[] arguments) {
        Executors.newSingleThreadExecutor().submit(Jobs::sendInvoices);
        Executors.newSingleThreadExecutor().execute(Jobs::resizeImages);
        CompletableFuture.runAsync(Jobs::rebuildIndex);
        new Thread(Jobs::exportReport).start();
        new Thread(() -> consume(new LinkedBlockingQueue<>(Arrays.asList("order")))).start();

        CountDownLatch stopping = new CountDownLatch(1);
        onShutdown(() -> {
            new Thread(Jobs::flushAudit).start();
            stopping.countDown();
            await(CLEANING);
            pause(100);
        });
        await(BUSY);
        System.out.println("ready");
        await(stopping);
        closeLedger();
    }

    private static void sendInvoices() {
        for (String invoice : Arrays.asList("first", "second")) work(BUSY);
    }

    private static void resizeImages() {
        for (int image = 0; image < 3; image++) work(BUSY);
    }

    private static void rebuildIndex() {
        work(BUSY);
    }

    private static void exportReport() {
        work(BUSY);
    }

    private static void consume(BlockingQueue<String> orders) {
        try {
            while (true) {
                String order = orders.take();
                shipOrder(order);
            }
        } catch (InterruptedException error) {
            Thread.currentThread().interrupt();
        }
    }

    private static void shipOrder(String order) {
        work(BUSY);
    }

    private static void flushAudit() {
        work(CLEANING);
    }

    private static void closeLedger() {
        work(CLEANING);
    }

    private static void work(CountDownLatch started) {
        started.countDown();
        pause(50_000);
    }
}
