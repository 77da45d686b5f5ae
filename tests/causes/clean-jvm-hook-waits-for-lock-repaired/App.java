import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;

public class App {
    static final Object lifecycle = new Object();

    static void openDatabases() {
        while (true) {
            synchronized (lifecycle) { System.out.print(""); }
            pause(200);
        }
    }

    static void stopServer(HttpServer server) {
        synchronized (lifecycle) { server.stop(0); }
    }

    static void pause(long ms) {
        try { Thread.sleep(ms); } catch (InterruptedException e) { throw new IllegalStateException(e); }
    }

    public static void main(String[] args) throws Exception {
        var server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(System.getenv("PORT"))), 0);
        server.createContext("/health", x -> { x.sendResponseHeaders(200, -1); x.close(); });
        new Thread(App::openDatabases, "opener").start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stopServer(server)));
        server.start();
    }
}
