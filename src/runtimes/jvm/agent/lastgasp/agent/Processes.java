package lastgasp.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;

/** This process and those above it. It reads /proc, since Java 8 has no API for them. */
final class Processes {
    static final long SELF = Long.parseLong(read("/proc/self/stat").split(" ", 2)[0]);

    private static final int MAX_ANCESTORS = 16;

    private Processes() {}

    /** Zero if it is unknown. */
    private static long parent(long pid) {
        String stat = read("/proc/" + pid + "/stat");
        return stat.isEmpty() ? 0 : Long.parseLong(stat.substring(stat.lastIndexOf(')')).split(" ", 4)[2]);
    }

    /** The jar, module, source file or main class. */
    static String script() {
        String command = System.getProperty("sun.java.command", "");
        String[] words = command.split(" ", 3);
        boolean isSourceFile = words[0].startsWith("jdk.compiler/") && words.length > 1;
        return words[isSourceFile ? 1 : 0];
    }

    /** Nearest first, up to but without the owner. */
    static List<Fields> ancestors(long owner) {
        List<Fields> ancestors = new ArrayList<>();
        for (long pid = parent(SELF); pid > 0 && pid != owner && ancestors.size() < MAX_ANCESTORS; pid = parent(pid)) {
            String[] arguments = arguments(pid);
            String program = new File(arguments[0]).getName();
            boolean runsScript = program.endsWith("sh") && arguments.length > 1 && new File(arguments[1]).isFile();
            String script = runsScript ? arguments[1] : null;
            ancestors.add(new Fields().put("pid", pid).put("program", program).put("script", script));
        }
        return ancestors;
    }

    /** Whether a JVM above this one was given the same journal. */
    static boolean hasJavaAncestor() {
        String variable = "LASTGASP_JOURNAL=" + System.getenv("LASTGASP_JOURNAL") + "\0";
        for (long pid = parent(SELF); pid > 0; pid = parent(pid)) {
            boolean isJava = new File(arguments(pid)[0]).getName().equals("java");
            if (isJava && read("/proc/" + pid + "/environ").contains(variable)) return true;
        }
        return false;
    }

    private static String[] arguments(long pid) {
        return read("/proc/" + pid + "/cmdline").split("\0", 3);
    }

    /** Empty if it cannot be read. */
    static String read(String path) {
        try (InputStream input = new FileInputStream(path)) {
            return new String(readAll(input), UTF_8);
        } catch (IOException gone) {
            return "";
        }
    }

    static byte[] readAll(InputStream input) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        byte[] buffer = new byte[4096];
        for (int count = input.read(buffer); count >= 0; count = input.read(buffer)) bytes.write(buffer, 0, count);
        return bytes.toByteArray();
    }
}
