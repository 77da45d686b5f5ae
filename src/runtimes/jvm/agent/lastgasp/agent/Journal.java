package lastgasp.agent;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;

/** Appends to the journal. It uses streams, because an interrupt would close a channel. */
final class Journal {
    // As in src/journal/limits.rs.
    private static final int MAX_LINE_BYTES = 64 << 10;
    private static final int BEFORE_BEGIN_BYTES = 1 << 20;
    private static final int ROUTINE_BYTES = 6 << 20;
    private static final int VITAL_BYTES = ROUTINE_BYTES + (960 << 10);

    private static FileOutputStream output;
    private static RandomAccessFile input;
    /** The offset from which room is counted. */
    private static long base;
    private static long searched;
    private static boolean begun;
    private static int dropped;
    private static boolean saidFull;
    private static Fields heldBack;

    private Journal() {}

    static synchronized void open(File file) throws IOException {
        // A pipe could freeze the app.
        if (file.exists() && !file.isFile()) throw new IOException("not a file");
        output = new FileOutputStream(file, true);
        input = new RandomAccessFile(file, "r");
        String start = System.getenv("LASTGASP_JOURNAL_START");
        base = start == null ? 0 : Long.parseLong(start);
        searched = input.length();
        if (System.getenv("LASTGASP_JOURNAL_OWNER") == null) base = searched;
    }

    /** Writes the `probe` event, or keeps it for the shutdown if there is no room. */
    static synchronized void introduce(Fields probe) {
        if (!append("probe", probe, BEFORE_BEGIN_BYTES)) heldBack = probe;
    }

    /** Whether any process has written `begin` since this one started. */
    static synchronized boolean hasBegun() throws IOException {
        long unread = input.length() - searched;
        if (begun || unread <= 0) return begun;
        byte[] bytes = new byte[(int) Math.min(unread, 2 * BEFORE_BEGIN_BYTES)];
        input.seek(searched);
        input.readFully(bytes);
        String text = new String(bytes, ISO_8859_1);
        searched += text.lastIndexOf('\n') + 1;
        if (text.contains("\"event\":\"begin\"") || text.contains("\"event\": \"begin\"")) enterShutdown();
        return begun;
    }

    /** Counts room anew, from here. */
    static synchronized void enterShutdown() throws IOException {
        if (begun) return;
        begun = true;
        base = input.length();
        if (heldBack != null) vital("probe", heldBack);
    }

    /** Returns whether the event was written. */
    static boolean routine(String event, Fields fields) {
        return write(event, fields, ROUTINE_BYTES);
    }

    static void vital(String event, Fields fields) {
        write(event, fields, VITAL_BYTES);
    }

    static synchronized void framing(String event, Fields fields) {
        sayDropped();
        append(event, fields, Long.MAX_VALUE);
    }

    static void unobserved(String what, String reason, String detail) {
        routine("unobserved", new Fields().put("what", what).put("reason", reason).put("detail", detail));
    }

    /** Notes an error of the agent's own. */
    static void failed(String what, Throwable error) {
        unobserved(what, "failed", error.getClass().getName());
    }

    static synchronized void sayDropped() {
        if (dropped > 0) append("dropped", new Fields().put("count", dropped), Long.MAX_VALUE);
        dropped = 0;
    }

    private static synchronized boolean write(String event, Fields fields, long room) {
        if (!begun) return append(event, fields, BEFORE_BEGIN_BYTES);
        if (append(event, fields, room)) return true;
        dropped++;
        // The first loss is said at once, in case the process is killed.
        if (!saidFull) sayDropped();
        saidFull = true;
        return false;
    }

    private static boolean append(String event, Fields fields, long room) {
        Fields entry = new Fields()
                .seconds("t", System.currentTimeMillis() * 1_000_000)
                .put("event", event)
                .putAll(fields)
                .put("pid", Processes.SELF)
                .seconds("mono", System.nanoTime());
        byte[] line = (entry + "\n").getBytes(UTF_8);
        try {
            if (line.length > MAX_LINE_BYTES || input.length() + line.length - base > room) return false;
            output.write(line);
            return true;
        } catch (IOException fullDisk) {
            return false;
        }
    }
}
