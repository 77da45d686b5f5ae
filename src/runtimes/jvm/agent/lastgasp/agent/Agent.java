package lastgasp.agent;

import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;

/**
 * Joins the journal, and takes the place of the JVM's table of shutdown hooks. It starts no thread.
 *
 * <p>The agent has no lambdas: the first one in a JVM costs tens of milliseconds.
 */
public final class Agent {
    static Instrumentation instrumentation;
    static File jar;
    static Thread mainThread;

    private Agent() {}

    /** Runs before the app's main method, in its thread. */
    public static void install(File ownJar, Instrumentation given) throws IOException {
        instrumentation = given;
        jar = ownJar;
        mainThread = Thread.currentThread();

        File location = new File(System.getenv("LASTGASP_JOURNAL"));
        String owner = System.getenv("LASTGASP_JOURNAL_OWNER");
        if (owner != null) {
            Journal.open(location);
        } else if (Processes.hasJavaAncestor()) {
            // A JVM cannot tell its children that it owns the journal, and their launch would end its life there.
            return;
        } else {
            Standalone.launch(location);
        }
        Journal.introduce(new Fields()
                .put("runtime", "jvm")
                .put("version", System.getProperty("java.version"))
                .put("script", Processes.script())
                .put("ancestors", owner == null ? null : Processes.ancestors(Long.parseLong(owner))));
        try {
            HookTable.install();
        } catch (Throwable error) {
            Journal.failed("shutdown hooks", error);
        }
    }

    /** Whether this is a rehearsal, in which the agent may be more intrusive. */
    static boolean isRehearsal() {
        return System.getenv("LASTGASP_REHEARSAL") != null;
    }
}
