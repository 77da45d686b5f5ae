package shop;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;

/** A web application for a stock Tomcat. It hangs when it is destroyed if SHOP_HANGS is set. */
public final class TomcatShop extends HttpServlet {
    private static final long serialVersionUID = 1;

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) {
        if (request.getRequestURI().equals("/checkout")) Common.pause(1000);
    }

    @Override
    public void destroy() {
        if (System.getenv("SHOP_HANGS") != null) closeBaskets();
    }

    private static void closeBaskets() {
        Common.pause(50_000);
    }
}
