import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;

public class App {
    static Thread hook;

    static void closeGateway(HttpServer server) {
        if (Thread.currentThread() != hook) Runtime.getRuntime().removeShutdownHook(hook);
        server.stop(0);
    }

    public static void main(String[] args) throws Exception {
        var server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(System.getenv("PORT"))), 0);
        server.createContext("/health", x -> { x.sendResponseHeaders(200, -1); x.close(); });
        hook = new Thread(() -> closeGateway(server));
        Runtime.getRuntime().addShutdownHook(hook);
        server.start();
    }
}
