package lastgasp.agent;

import java.util.List;

/** A JSON object under construction. Null, false and empty lists are left out. */
final class Fields {
    private static final int MAX_TEXT_LENGTH = 1024;

    private final StringBuilder json = new StringBuilder();

    /** The value is text, a whole number, a flag, or a list of {@code Fields}. */
    Fields put(String name, Object value) {
        if (value == null || Boolean.FALSE.equals(value)) return this;
        if (value instanceof List && ((List<?>) value).isEmpty()) return this;
        name(name);
        if (value instanceof String) {
            quote((String) value);
        } else {
            json.append(value);
        }
        return this;
    }

    /** Adds a time in seconds, to the microsecond. */
    Fields seconds(String name, long nanos) {
        long micros = Math.max(nanos, 0) / 1000;
        name(name);
        json.append(micros / 1_000_000).append('.').append(Long.toString(1_000_000 + micros % 1_000_000), 1, 7);
        return this;
    }

    Fields putAll(Fields more) {
        if (json.length() > 0 && more.json.length() > 0) json.append(',');
        json.append(more.json);
        return this;
    }

    private void name(String name) {
        if (json.length() > 0) json.append(',');
        json.append('"').append(name).append("\":");
    }

    private void quote(String text) {
        json.append('"');
        for (int index = 0; index < Math.min(text.length(), MAX_TEXT_LENGTH); index++) {
            char next = text.charAt(index);
            if (next < ' ' || next == '"' || next == '\\') {
                json.append("\\u").append(Integer.toHexString(0x10000 + next), 1, 5);
            } else {
                json.append(next);
            }
        }
        json.append('"');
    }

    @Override
    public String toString() {
        return "{" + json + "}";
    }
}
