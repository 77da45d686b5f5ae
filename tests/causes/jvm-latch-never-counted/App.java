import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;

public class App {
    static final CountDownLatch closed = new CountDownLatch(1);
    static final LinkedBlockingQueue<String> records = new LinkedBlockingQueue<>();

    static void readTopic() {
        try {
            while (true) System.out.println(records.take());
        } catch (InterruptedException e) {
            System.out.println("woken");
        } finally {
            closed.countDown();
        }
    }

    static void awaitConsumer(Thread consumer) {
        try { closed.await(); } catch (InterruptedException e) { Thread.currentThread().interrupt(); }
    }

    public static void main(String[] args) throws Exception {
        var server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(System.getenv("PORT"))), 0);
        server.createContext("/health", x -> { x.sendResponseHeaders(200, -1); x.close(); });
        var consumer = new Thread(App::readTopic, "consumer");
        consumer.start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> awaitConsumer(consumer)));
        server.start();
    }
}
