import jakarta.servlet.annotation.WebServlet;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Holds each request for ?ms=, whoever interrupts it. */
@WebServlet(urlPatterns = "/work", loadOnStartup = 1)
public final class Work extends HttpServlet {
  private static final long serialVersionUID = 1;

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
    System.out.println("holding");
    long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(Long.parseLong(request.getParameter("ms")));
    while (System.nanoTime() < end) {
      Thread.interrupted();
      LockSupport.parkNanos(end - System.nanoTime());
    }
    // Tomcat waits for this method, and not for a response that is still in its buffer.
    response.setContentLength(2);
    response.getWriter().print("ok");
    response.flushBuffer();
  }
}
