package lastgasp.agent;

/** Makes names that stay the same from run to run and from release to release. */
final class Names {
    private Names() {}

    /** A class without its package, and without the numbers of anonymous classes and lambdas. */
    static String ofClass(String className) {
        String name = Frames.withoutPackage(className.split("/", 2)[0]);
        for (int index = 1; index + 1 < name.length(); index++) {
            char next = name.charAt(index + 1);
            if (name.charAt(index) == '$' && (next == '$' || Character.isDigit(next))) return name.substring(0, index);
        }
        return name;
    }

    /** A lambda, `lambda$start$3` in Java and `start$lambda$3` in Kotlin, is named after the method that holds it. */
    static String ofMethod(StackTraceElement frame) {
        String method = frame.getMethodName();
        for (String part : method.split("\\$")) {
            if (!part.isEmpty() && !part.equals("lambda") && !part.equals("anonfun")) {
                return ofClass(frame.getClassName()) + "." + part;
            }
        }
        return ofClass(frame.getClassName());
    }

    /** A thread's name without the number or id that follows it. Null if the JDK made the name up. */
    static String ofThread(String name) {
        int end = 0;
        while (end < name.length() && !startsId(name, end)) end++;
        while (end > 0 && !Character.isLetter(name.charAt(end - 1))) end--;
        String stable = name.substring(0, end);
        return stable.isEmpty() || stable.equals("Thread") || stable.equals("pool") ? null : stable;
    }

    /** Whether a word starts here that is a number, decimal or hexadecimal. */
    private static boolean startsId(String name, int start) {
        if (start > 0 && Character.isLetterOrDigit(name.charAt(start - 1))) return false;
        int end = start;
        boolean hasDigit = false;
        for (; end < name.length() && Character.isLetterOrDigit(name.charAt(end)); end++) {
            if (Character.digit(name.charAt(end), 16) < 0) return false;
            hasDigit |= Character.isDigit(name.charAt(end));
        }
        return hasDigit || end - start >= 8;
    }

    /** Spring numbers the beans that have no name: `com.acme.Pool#0`, `(inner bean)#5e25a92e`. */
    static String ofBean(String name) {
        return name.split("#", 2)[0];
    }
}
