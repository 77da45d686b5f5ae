package lastgasp.agent;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.net.URL;
import java.security.CodeSource;
import java.util.HashMap;
import java.util.Map;
import java.util.jar.Attributes;
import java.util.jar.JarFile;

/** Reads the classes on some stacks, and tells the app's from those of libraries that the agent does not know. */
final class OwnCode {
    private final Map<String, Class<?>> classes = new HashMap<>();
    private final Map<String, ClassFile> files = new HashMap<>();
    private final String organisation;

    OwnCode() throws IOException {
        for (Class<?> loaded : Agent.instrumentation.getAllLoadedClasses()) {
            if (loaded.getClassLoader() != null) classes.put(loaded.getName(), loaded);
        }
        organisation = organisation(mainClass());
    }

    /** The weightiest place of any of the app's frames. */
    Place place(StackTraceElement[] stack) throws IOException, URISyntaxException {
        Place weightiest = Place.STRAIGHT;
        boolean isOwn = false;
        for (StackTraceElement frame : stack) {
            if (!Frames.isApp(frame)) continue;
            Class<?> type = classes.get(frame.getClassName());
            if (type == null) return Place.BACKGROUND;
            isOwn |= isOwn(type);
            if (!files.containsKey(type.getName())) files.put(type.getName(), read(type));
            ClassFile file = files.get(type.getName());
            Place place = file == null ? Place.BACKGROUND : file.place(frame.getMethodName(), frame.getLineNumber());
            if (place.compareTo(weightiest) > 0) weightiest = place;
        }
        return isOwn ? weightiest : Place.BACKGROUND;
    }

    private boolean isOwn(Class<?> type) {
        URL location = location(type);
        String path = location == null ? "" : location.getPath();
        boolean isUnpacked = path.endsWith("/") && !path.endsWith("!/") || path.contains("-INF/classes");
        return isUnpacked || organisation(type.getName()).equals(organisation);
    }

    /** The first two parts of a class's package, such as `com.acme`. */
    private static String organisation(String className) {
        String[] parts = className.split("\\.");
        return parts.length > 2 ? parts[0] + "." + parts[1] : parts.length == 2 ? parts[0] : "";
    }

    private static String mainClass() throws IOException {
        String script = Processes.script();
        if (script.endsWith(".java")) return "";
        if (!script.endsWith(".jar") && !script.endsWith(".war")) return script.substring(script.indexOf('/') + 1);
        try (JarFile jar = new JarFile(script, false)) {
            Attributes manifest = jar.getManifest().getMainAttributes();
            String behindLauncher = manifest.getValue("Start-Class");
            return behindLauncher == null ? manifest.getValue("Main-Class") : behindLauncher;
        }
    }

    private static URL location(Class<?> type) {
        CodeSource source = type.getProtectionDomain().getCodeSource();
        return source == null ? null : source.getLocation();
    }

    /** Null if the class has no file. It avoids the class's loader where it can: Tomcat's logs any use once stopped. */
    private static ClassFile read(Class<?> type) throws IOException, URISyntaxException {
        String name = type.getName().replace('.', '/') + ".class";
        URL location = location(type);
        boolean isLocal = location != null && location.getProtocol().equals("file");
        File source = isLocal ? new File(location.toURI()) : new File("");
        if (source.isDirectory()) {
            File file = new File(source, name);
            return file.isFile() ? parse(new FileInputStream(file)) : null;
        }
        if (source.isFile() && source.getName().endsWith(".jar")) {
            try (JarFile jar = new JarFile(source, false)) {
                return jar.getEntry(name) == null ? null : parse(jar.getInputStream(jar.getEntry(name)));
            }
        }
        InputStream resource = type.getResourceAsStream("/" + name);
        return resource == null ? null : parse(resource);
    }

    private static ClassFile parse(InputStream opened) throws IOException {
        try (InputStream input = opened) {
            return new ClassFile(Processes.readAll(input));
        }
    }
}
