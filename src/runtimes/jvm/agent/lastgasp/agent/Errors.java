package lastgasp.agent;

import java.util.ArrayList;
import java.util.List;

/** Turns an exception into what the journal holds of it. */
final class Errors {
    /** Causes can form a circle. */
    private static final int MAX_CAUSES = 16;

    private Errors() {}

    /** The error and its root cause, masked. */
    static String describe(Throwable error) {
        List<Throwable> chain = chain(error);
        Throwable root = chain.get(chain.size() - 1);
        String text = headline(error);
        String rootMessage = root.getMessage();
        if (root != error && (rootMessage == null || !text.contains(rootMessage))) text += ": " + headline(root);
        return Masking.mask("error", text);
    }

    /** The stack of the deepest cause that was raised in or under the app's code. */
    static List<Fields> stack(Throwable error) {
        StackTraceElement[] best = error.getStackTrace();
        for (Throwable cause : chain(error)) {
            StackTraceElement[] stack = cause.getStackTrace();
            if (Frames.innermostOfApp(stack) >= 0) best = stack;
        }
        return Frames.of(best);
    }

    static boolean isFromInterrupt(Throwable error) {
        for (Throwable cause : chain(error)) {
            if (cause instanceof InterruptedException) return true;
        }
        return false;
    }

    /** The error and its causes, outermost first. */
    static List<Throwable> chain(Throwable error) {
        List<Throwable> chain = new ArrayList<>();
        for (Throwable cause = error; cause != null && chain.size() < MAX_CAUSES; cause = cause.getCause()) {
            chain.add(cause);
        }
        return chain;
    }

    private static String headline(Throwable error) {
        String name = Frames.withoutPackage(error.getClass().getName());
        String message = error.getMessage();
        return message == null ? name : name + ": " + message;
    }
}
