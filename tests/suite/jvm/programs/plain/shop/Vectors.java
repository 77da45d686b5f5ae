package shop;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.List;

/** Runs the shared masking vectors through the agent's classes. Prints each miss, and then how many it tried. */
public final class Vectors {
    private Vectors() {}

    public static void main(String[] arguments) throws Exception {
        Field jar = Class.forName("lastgasp.agent.Agent").getDeclaredField("jar");
        jar.setAccessible(true);
        jar.set(null, new File(arguments[0]));
        Method mask = Class.forName("lastgasp.agent.Masking").getDeclaredMethod("mask", String.class, String.class);
        mask.setAccessible(true);

        List<String> lines = Files.readAllLines(Paths.get(arguments[1]), UTF_8);
        lines.add("");
        lines.replaceAll(line -> line.replace('\u23ce', '\n').replace('\u240d', '\r').replace("\u00a6", ""));
        String kind = "";
        int tried = 0;
        for (int index = 0; index < lines.size(); index++) {
            String text = lines.get(index);
            if (text.matches("\\[\\w+\\]")) {
                kind = text.substring(1, text.length() - 1);
            } else if (!text.isEmpty() && !text.startsWith("#") && !text.startsWith("=> ")) {
                String next = lines.get(index + 1);
                Object masked = mask.invoke(null, kind, text);
                if (!masked.equals(next.startsWith("=> ") ? next.substring(3) : text)) System.out.println(masked);
                tried++;
            }
        }
        System.out.println(tried);
    }
}
