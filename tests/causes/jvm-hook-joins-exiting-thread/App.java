import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;

public class App {
    static volatile boolean running = true;

    static void consumeOrders() {
        while (running) pause(100);
        System.exit(0);
    }

    static void stopWorker(Thread worker) {
        running = false;
        try { worker.join(); } catch (InterruptedException e) { Thread.currentThread().interrupt(); }
    }

    static void pause(long ms) {
        try { Thread.sleep(ms); } catch (InterruptedException e) { throw new IllegalStateException(e); }
    }

    public static void main(String[] args) throws Exception {
        var server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(System.getenv("PORT"))), 0);
        server.createContext("/health", x -> { x.sendResponseHeaders(200, -1); x.close(); });
        var worker = new Thread(App::consumeOrders, "orders");
        worker.start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stopWorker(worker)));
        server.start();
    }
}
