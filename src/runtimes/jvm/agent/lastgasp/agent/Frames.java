package lastgasp.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.zip.ZipFile;

/** Reads stacks, innermost frame first, and tells the app's frames from those of libraries. */
final class Frames {
    private static final int MAX_FRAMES = 32;
    private static final int MAX_LIBRARY_RUN = 8;
    private static final Set<String> LIBRARIES = libraries();

    private Frames() {}

    private static Set<String> libraries() {
        try (ZipFile jar = new ZipFile(Agent.jar);
                InputStream list = jar.getInputStream(jar.getEntry("lastgasp/libraries.txt"))) {
            return new HashSet<>(Arrays.asList(new String(Processes.readAll(list), UTF_8).split("\n")));
        } catch (IOException error) {
            throw new IllegalStateException(error);
        }
    }

    /** The package of the library that a class belongs to, or null for the app's. */
    static String library(String className) {
        for (int dot = className.indexOf('.'); dot >= 0; dot = className.indexOf('.', dot + 1)) {
            if (LIBRARIES.contains(className.substring(0, dot))) return className.substring(0, dot);
        }
        return null;
    }

    static boolean isApp(StackTraceElement frame) {
        return library(frame.getClassName()) == null && !isGenerated(frame);
    }

    /** Lambdas' classes, proxies and the compiler's accessors, which have no source. */
    static boolean isGenerated(StackTraceElement frame) {
        String name = frame.getClassName();
        return name.contains("$$") || name.contains("$Proxy") || name.contains("/")
                || frame.getMethodName().startsWith("access$");
    }

    static boolean isAgent(StackTraceElement frame) {
        return frame.getClassName().startsWith("lastgasp.agent.");
    }

    /** The position of the app's innermost frame, or -1. */
    static int innermostOfApp(StackTraceElement[] stack) {
        for (int position = 0; position < stack.length; position++) {
            if (isApp(stack[position])) return position;
        }
        return -1;
    }

    /** The position of the app's outermost frame, or -1. */
    static int outermostOfApp(StackTraceElement[] stack) {
        int position = stack.length - 1;
        while (position >= 0 && !isApp(stack[position])) position--;
        return position;
    }

    /** The position of the outermost call of a method, or -1. */
    static int find(StackTraceElement[] stack, String classEnding, String method) {
        for (int position = stack.length - 1; position >= 0; position--) {
            StackTraceElement frame = stack[position];
            if (frame.getMethodName().equals(method) && frame.getClassName().endsWith(classEnding)) return position;
        }
        return -1;
    }

    static boolean has(StackTraceElement[] stack, String classEnding, String method) {
        return find(stack, classEnding, method) >= 0;
    }

    /** A stack for the journal. A long run of library frames is cut, so that the app's frames fit. */
    static List<Fields> of(StackTraceElement[] stack) {
        List<Fields> frames = new ArrayList<>();
        int libraryRun = 0;
        for (int position = 0; position < stack.length && frames.size() < MAX_FRAMES; position++) {
            StackTraceElement frame = stack[position];
            if (isGenerated(frame) || isAgent(frame)) continue;
            libraryRun = isApp(frame) ? 0 : libraryRun + 1;
            boolean isCalledByApp = position + 1 < stack.length && isApp(stack[position + 1]);
            if (libraryRun > MAX_LIBRARY_RUN && !isCalledByApp) continue;
            Fields fields = new Fields().put("function", function(frame)).put("at", at(frame));
            frames.add(fields.put("library", libraryRun > 0));
        }
        return frames;
    }

    /** Such as `Orders.close`. It may become a label, so anonymous classes and lambdas lose their numbers. */
    static String function(StackTraceElement frame) {
        String className = withoutNumbers(withoutPackage(frame.getClassName()), "$anonymous");
        return className + "." + withoutNumbers(frame.getMethodName(), "");
    }

    private static String withoutNumbers(String name, String replacement) {
        String[] parts = name.split("\\$", -1);
        StringBuilder stable = new StringBuilder(parts[0]);
        for (int index = 1; index < parts.length; index++) {
            boolean isNumber = !parts[index].isEmpty() && Character.isDigit(parts[index].charAt(0));
            stable.append(isNumber ? replacement : "$" + parts[index]);
        }
        return stable.toString();
    }

    /** Such as `com/acme/Orders.java:42`, or null. */
    static String at(StackTraceElement frame) {
        if (frame.getFileName() == null || frame.getLineNumber() <= 0) return null;
        String name = frame.getClassName();
        String folder = name.substring(0, name.lastIndexOf('.') + 1).replace('.', '/');
        return folder + frame.getFileName() + ":" + frame.getLineNumber();
    }

    static String withoutPackage(String className) {
        return className.substring(className.lastIndexOf('.') + 1);
    }
}
