package lastgasp.agent;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.ZipFile;

/** Applies the rules of src/journal/masking, which the command adds to the jar as its comment. */
final class Masking {
    private static final String MASKED = "***";
    private static final int MIN_SECRET_LENGTH = 6;

    private static List<Rule> rules;

    private Masking() {}

    static synchronized String mask(String kind, String text) {
        try {
            if (rules == null) load(tableInJar());
            String masked = shorten(text, 4096, "\0");
            if (kind.equals("error")) masked = withoutSecretVariables(masked);
            for (Rule rule : rules) {
                if (rule.kinds.contains(kind) && rule.isNeededFor(masked)) masked = rule.apply(masked);
            }
            return shorten(masked, 1024, " [...] ");
        } catch (IOException | RuntimeException | StackOverflowError error) {
            return MASKED;
        }
    }

    private static void load(String table) {
        List<Rule> loaded = new ArrayList<>();
        for (String line : table.split("\n")) loaded.add(new Rule(line.split("\t", -1)));
        rules = loaded;
    }

    private static String tableInJar() throws IOException {
        try (ZipFile jar = new ZipFile(Agent.jar)) {
            return jar.getComment();
        }
    }

    private static String withoutSecretVariables(String text) {
        String masked = text;
        for (Map.Entry<String, String> variable : System.getenv().entrySet()) {
            String value = variable.getValue();
            if (value.length() < MIN_SECRET_LENGTH || !masked.contains(value)) continue;
            for (Rule rule : rules) {
                boolean isSecret = rule.kinds.contains("variable") && rule.find().matcher(variable.getKey()).find();
                if (isSecret) masked = masked.replace(value, MASKED);
            }
        }
        return masked;
    }

    private static String shorten(String text, int limit, String gap) {
        int kept = (limit - gap.length()) / 2;
        return text.length() <= limit ? text : text.substring(0, kept) + gap + text.substring(text.length() - kept);
    }

    private static final class Rule {
        final List<String> kinds;
        private final String[] needs;
        private final String findSource;
        private final String keepSource;
        private final String put;
        private Pattern find;
        private Pattern keep;

        Rule(String[] fields) {
            kinds = Arrays.asList(fields[0].split(" "));
            needs = fields[1].split(" ");
            findSource = fields[2];
            keepSource = fields[3];
            put = fields[4];
        }

        boolean isNeededFor(String text) {
            String lowerCase = text.toLowerCase(Locale.ROOT);
            for (String need : needs) {
                if (lowerCase.contains(need)) return true;
            }
            return false;
        }

        Pattern find() {
            if (find == null) find = Pattern.compile(findSource);
            return find;
        }

        String apply(String text) {
            StringBuilder masked = new StringBuilder();
            int copied = 0;
            for (Matcher match = find().matcher(text); match.find(); ) {
                if (keeps(match.group())) continue;
                masked.append(text, copied, match.start()).append(group(match, 1)).append(put).append(group(match, 2));
                copied = match.end();
            }
            return masked.append(text, copied, text.length()).toString();
        }

        private boolean keeps(String match) {
            if (keepSource.isEmpty()) return false;
            if (keep == null) keep = Pattern.compile(keepSource);
            return keep.matcher(match).find();
        }

        private static String group(Matcher match, int number) {
            return match.group(number) == null ? "" : match.group(number);
        }
    }
}
