import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;
import java.util.concurrent.LinkedBlockingQueue;

public class App {
    static final LinkedBlockingQueue<String> records = new LinkedBlockingQueue<>();

    static void readJournal() {
        try {
            while (true) System.out.println(records.take());
        } catch (InterruptedException e) {
            commitOffsets();
        }
    }

    static void commitOffsets() {
        pause(800);
        System.out.println("committed");
    }

    static void stopConsumer(Thread consumer) {
        consumer.interrupt();
    }

    static void pause(long ms) {
        try { Thread.sleep(ms); } catch (InterruptedException e) { throw new IllegalStateException(e); }
    }

    public static void main(String[] args) throws Exception {
        var server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(System.getenv("PORT"))), 0);
        server.createContext("/health", x -> { x.sendResponseHeaders(200, -1); x.close(); });
        var consumer = new Thread(App::readJournal, "consumer");
        consumer.start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stopConsumer(consumer)));
        server.start();
    }
}
