package shop;

import java.io.IOException;
import java.net.InetSocketAddress;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.apache.logging.log4j.LogManager;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.handler.AbstractHandler;
import org.eclipse.jetty.server.handler.StatisticsHandler;

/** Jetty with its own hook, beside Log4j's. With the argument `drains` it waits for its requests. */
public final class JettyShop extends AbstractHandler {
    public static void main(String[] arguments) throws Exception {
        LogManager.getLogger("shop").error("starting");
        Server server = new Server(new InetSocketAddress("127.0.0.1", Integer.parseInt(System.getenv("PORT"))));
        StatisticsHandler counted = new StatisticsHandler();
        counted.setHandler(new JettyShop());
        server.setHandler(counted);
        server.setStopAtShutdown(arguments[0].equals("drains"));
        server.start();
        server.join();
    }

    @Override
    public void handle(String path, Request base, HttpServletRequest request, HttpServletResponse response) throws IOException {
        if (path.equals("/checkout")) checkOut();
        base.setHandled(true);
    }

    private static void checkOut() {
        Common.pause(1500);
    }
}
