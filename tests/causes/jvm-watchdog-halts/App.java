import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;

public class App {
    static void flushCheckpoints() {
        pause(1500);
        System.out.println("flushed");
    }

    static void startWatchdog() {
        var watchdog = new Thread(() -> {
            pause(300);
            Runtime.getRuntime().halt(0);
        }, "watchdog");
        watchdog.start();
    }

    static void pause(long ms) {
        try { Thread.sleep(ms); } catch (InterruptedException e) { throw new IllegalStateException(e); }
    }

    public static void main(String[] args) throws Exception {
        var server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(System.getenv("PORT"))), 0);
        server.createContext("/health", x -> { x.sendResponseHeaders(200, -1); x.close(); });
        Runtime.getRuntime().addShutdownHook(new Thread(App::startWatchdog));
        Runtime.getRuntime().addShutdownHook(new Thread(App::flushCheckpoints));
        server.start();
    }
}
