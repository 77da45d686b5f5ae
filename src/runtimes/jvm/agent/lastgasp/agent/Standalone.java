package lastgasp.agent;

import java.io.File;
import java.io.IOException;

/** Frames the journal when no supervisor does. */
final class Standalone {
    private static boolean active;

    private Standalone() {}

    static boolean isActive() {
        return active;
    }

    /** Opens the journal and writes `launch`. The location is a file, or a directory to create one in. */
    static void launch(File location) throws IOException {
        // SecureRandom would set up the security providers before the app has configured them.
        String id = Processes.read("/proc/sys/kernel/random/uuid").trim().replace("-", "");
        if (id.isEmpty()) throw new IOException("no source of ids");
        Journal.open(location.isDirectory() ? new File(location, id + ".jsonl") : location);
        active = true;

        String name = Processes.script();
        String version = null;
        if (name.endsWith(".jar") || name.endsWith(".war") || name.endsWith(".java")) {
            name = name.substring(name.lastIndexOf('/') + 1, name.lastIndexOf('.'));
            int dash = versionDash(name);
            if (dash > 0) {
                version = name.substring(dash + 1);
                name = name.substring(0, dash);
            }
        } else {
            name = name.split("/", 2)[0];
        }
        Journal.framing("launch", new Fields()
                .put("v", 1)
                .put("id", id)
                .put("service", variable(name, "LASTGASP_SERVICE", "OTEL_SERVICE_NAME", "DD_SERVICE"))
                .put("instance", Processes.read("/proc/sys/kernel/hostname").trim())
                .put("version", variable(version, "LASTGASP_SERVICE_VERSION", "DD_VERSION")));
    }

    private static int versionDash(String name) {
        for (int index = 0; index + 1 < name.length(); index++) {
            if (name.charAt(index) == '-' && Character.isDigit(name.charAt(index + 1))) return index;
        }
        return -1;
    }

    private static String variable(String fallback, String... names) {
        for (String name : names) {
            String value = System.getenv(name);
            if (value != null && !value.isEmpty()) return value;
        }
        return fallback;
    }
}
