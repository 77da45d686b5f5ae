package lastgasp.agent;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Stands in for an object behind its interfaces, and keeps itself out of the stack traces that the app logs. */
abstract class Wrapper implements InvocationHandler {
    final Object target;

    Wrapper(Object target) {
        this.target = target;
    }

    /** The first interface's loader must see the others. */
    final Object as(Class<?>... interfaces) {
        return Proxy.newProxyInstance(interfaces[0].getClassLoader(), interfaces, this);
    }

    final Object forward(Method method, Object... arguments) throws Throwable {
        try {
            return method.invoke(target, arguments);
        } catch (InvocationTargetException wrapped) {
            hideIn(wrapped.getCause());
            throw wrapped.getCause();
        }
    }

    /** Forwards a call, and ends the step with it. A step that is null could not be started. */
    final Object forwardAs(Step step, Method method, Object... arguments) throws Throwable {
        if (step == null) return forward(method, arguments);
        try {
            return forward(method, arguments);
        } catch (Throwable error) {
            step.fail(error);
            throw error;
        } finally {
            step.succeed();
        }
    }

    static void hideIn(Throwable error) {
        for (Throwable cause : Errors.chain(error)) {
            List<StackTraceElement> kept = new ArrayList<>();
            boolean isBelowAgent = false;
            for (StackTraceElement frame : cause.getStackTrace()) {
                if (Frames.isAgent(frame)) {
                    while (!kept.isEmpty() && isReflection(kept.get(kept.size() - 1))) kept.remove(kept.size() - 1);
                } else if (!isBelowAgent || !Frames.isGenerated(frame)) {
                    kept.add(frame);
                }
                isBelowAgent = Frames.isAgent(frame);
            }
            if (!kept.equals(Arrays.asList(cause.getStackTrace()))) {
                cause.setStackTrace(kept.toArray(new StackTraceElement[0]));
            }
        }
    }

    private static boolean isReflection(StackTraceElement frame) {
        String name = frame.getClassName();
        return name.startsWith("java.lang.reflect.") || name.startsWith("jdk.internal.reflect.")
                || name.startsWith("sun.reflect.");
    }
}
