import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/** A small Spring service: 50 beans, an HTTP server, and a hook that keeps a processor busy. */
public final class Shop implements DisposableBean {
    public static void main(String[] arguments) throws Exception {
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        for (int bean = 0; bean < 50; bean++) context.registerBeanDefinition("bean" + bean, new RootBeanDefinition(Shop.class));
        context.refresh();
        context.registerShutdownHook();
        if (arguments[0].equals("busy")) Runtime.getRuntime().addShutdownHook(new Thread(Shop::drain));

        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", exchange -> {
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        server.start();
        // A JVM's exit waits up to 300 ms for a thread that is still in a system call, which would hide our cost.
        Runtime.getRuntime().addShutdownHook(new Thread(() -> server.stop(0)));
        System.out.println("port " + server.getAddress().getPort());
    }

    private static void drain() {
        Map<Integer, String> orders = new HashMap<>();
        for (int order = 0; order < 40_000_000; order++) orders.put(order % 10_000, "order " + order);
        System.out.println(orders.size());
    }

    @Override
    public void destroy() {}
}
