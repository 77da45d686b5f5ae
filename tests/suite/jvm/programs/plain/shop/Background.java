package shop;

import static shop.Common.await;
import static shop.Common.onShutdown;
import static shop.Common.pause;
import static shop.Common.serve;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Timer;
import java.util.TimerTask;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** A correct service, with every kind of thread that may be cut without loss. */
public final class Background {
    private static volatile boolean running = true;

    private Background() {}

    public static void main(String[] arguments) throws Exception {
        AtomicBoolean stopped = new AtomicBoolean();
        BlockingQueue<String> queue = new LinkedBlockingQueue<>();
        ExecutorService pool = Executors.newCachedThreadPool();
        Runnable[] loops = {
            () -> { while (true) beat(); },
            () -> { while (running) beat(); },
            () -> { while (!stopped.get()) beat(); },
            () -> { while (!Thread.currentThread().isInterrupted()) beat(); },
            () -> { for (int round = 0; ; round++) beatOn(round); },
            () -> { do beat(); while (running); },
            () -> unchecked(() -> { while (true) System.out.println(queue.take()); }),
            () -> unchecked(() -> { while (true) if (queue.poll() == null) beat(); }),
            () -> unchecked(Background::accept),
            () -> pause(Long.MAX_VALUE),
            () -> await(new CountDownLatch(1)),
        };
        for (Runnable loop : loops) {
            new Thread(loop).start();
            pool.execute(loop);
        }
        pool.execute(() -> unchecked(() -> System.in.read()));
        pool.submit(() -> {}).get();

        ScheduledExecutorService scheduler = Executors.newScheduledThreadPool(2);
        scheduler.scheduleWithFixedDelay(Background::beat, 0, 1, TimeUnit.MILLISECONDS);
        scheduler.schedule(Background::beat, 1, TimeUnit.HOURS);
        new Timer().schedule(new TimerTask() {
            @Override
            public void run() {
                beat();
            }
        }, 0, 1);
        Thread daemon = new Thread(Background::beat);
        daemon.setDaemon(true);
        daemon.start();

        onShutdown(() -> {
            new Thread(() -> {
                pause(30_000);
                System.exit(1);
            }).start();
            running = false;
            pool.shutdown();
            pause(100);
        });
        serve();
    }

    private static void beat() {
        pause(50_000);
    }

    private static void beatOn(int round) {
        switch (round) {
            case 0:
            case 1:
            case 2:
                beat();
                break;
            default:
                break;
        }
    }

    private static Object accept() throws IOException {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return server.accept();
        }
    }

    private static void unchecked(Callable<?> action) {
        try {
            action.call();
        } catch (Exception error) {
            throw new IllegalStateException(error);
        }
    }
}
