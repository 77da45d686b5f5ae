package lastgasp.agent;

import java.lang.reflect.Field;
import java.lang.reflect.Method;

/** Reaches private parts of the JDK and of libraries. */
final class Internals {
    private Internals() {}

    /** Opens a package of java.base to the agent alone. Java 8 has no modules, and needs nothing. */
    static void open(String packageName) {
        if (!isJava8()) Modules.open(Agent.instrumentation, packageName);
    }

    /** Finds a field in a class or its superclasses. */
    static Field field(Class<?> type, String name) throws NoSuchFieldException {
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            try {
                Field field = owner.getDeclaredField(name);
                field.setAccessible(true);
                return field;
            } catch (NoSuchFieldException notHere) {
                continue;
            }
        }
        throw new NoSuchFieldException(name);
    }

    static Object get(Object object, String name) throws ReflectiveOperationException {
        return field(object.getClass(), name).get(object);
    }

    /** Sets a static final field, which reflection refuses to do. */
    static void setConstant(Field field, Object value) throws ReflectiveOperationException {
        open("jdk.internal.misc");
        Class<?> type = Class.forName(isJava8() ? "sun.misc.Unsafe" : "jdk.internal.misc.Unsafe");
        Object unsafe = field(type, "theUnsafe").get(null);
        Object base = type.getMethod("staticFieldBase", Field.class).invoke(unsafe, field);
        Object offset = type.getMethod("staticFieldOffset", Field.class).invoke(unsafe, field);
        Method put;
        try {
            put = type.getMethod("putReferenceVolatile", Object.class, long.class, Object.class);
        } catch (NoSuchMethodException beforeJava12) {
            put = type.getMethod("putObjectVolatile", Object.class, long.class, Object.class);
        }
        put.invoke(unsafe, base, offset, value);
    }

    private static boolean isJava8() {
        return "1.8".equals(System.getProperty("java.specification.version"));
    }
}
