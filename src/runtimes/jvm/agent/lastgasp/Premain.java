package lastgasp;

import java.io.File;
import java.lang.instrument.Instrumentation;
import java.net.URL;
import java.net.URLClassLoader;

/** The agent's entry, and its only class that the app's class loader sees. */
public final class Premain {
    private static boolean loaded;

    private Premain() {}

    /** Called by the JVM, which refuses to start the app if this throws. */
    public static void premain(String options, Instrumentation instrumentation) {
        if (loaded) return;
        loaded = true;
        try {
            String journal = System.getenv("LASTGASP_JOURNAL");
            if (journal == null || journal.isEmpty()) return;
            URL jar = Premain.class.getProtectionDomain().getCodeSource().getLocation();
            // The agent gets access to the JDK's internals. With a loader of its own, the app does not get it too.
            ClassLoader loader = new URLClassLoader(new URL[] {jar}, null);
            // Reflection generates code for each new shape of call. This one has the shape of the call that came here.
            loader.loadClass("lastgasp.agent.Agent")
                    .getMethod("install", File.class, Instrumentation.class)
                    .invoke(null, new File(jar.toURI()), instrumentation);
        } catch (Throwable ignored) {
            // The app runs unobserved.
        }
    }
}
