package lastgasp.agent;

import java.lang.instrument.Instrumentation;
import java.util.Map;
import java.util.Set;

/** The one class that is compiled for Java 9. Its calls by reflection would slow the app's start. */
final class Modules {
    private Modules() {}

    static void open(Instrumentation instrumentation, String packageName) {
        Map<String, Set<Module>> opens = Map.of(packageName, Set.of(Modules.class.getModule()));
        instrumentation.redefineModule(Object.class.getModule(), Set.of(), Map.of(), opens, Set.of(), Map.of());
    }
}
