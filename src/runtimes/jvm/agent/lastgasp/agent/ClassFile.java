package lastgasp.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/** The parts of a class file that show what a line is in the middle of. See chapter 4 of the JVM's specification. */
final class ClassFile {
    private static final int UTF8 = 1;
    private static final int LONG = 5;
    private static final int DOUBLE = 6;
    /** The length of each kind of constant, by its tag. */
    private static final int[] CONSTANT_LENGTHS = {0, 2, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};

    private final ByteBuffer bytes;
    /** The offset of each constant, behind its tag. */
    private final int[] constants;
    private final int methods;

    ClassFile(byte[] content) {
        bytes = ByteBuffer.wrap(content);
        constants = new int[unsigned(8)];
        int offset = 10;
        for (int index = 1; index < constants.length; index++) {
            int tag = content[offset++];
            constants[index] = offset;
            offset += CONSTANT_LENGTHS[tag] + (tag == UTF8 ? unsigned(offset) : 0);
            if (tag == LONG || tag == DOUBLE) index++;
        }
        int fields = offset + 8 + 2 * unsigned(offset + 6);
        offset = fields + 2;
        for (int count = unsigned(fields); count > 0; count--) offset = afterAttributes(offset + 6);
        methods = offset;
    }

    /** Where a line of a method is. A stack does not say which overload, but only one has that line. */
    Place place(String method, int line) {
        int offset = methods + 2;
        for (int count = unsigned(methods); count > 0; count--) {
            int code = text(unsigned(offset + 2)).equals(method) ? attribute(offset + 6, "Code") : -1;
            Place place = code < 0 ? null : placeInCode(code, line);
            if (place != null) return place;
            offset = afterAttributes(offset + 6);
        }
        return Place.BACKGROUND;
    }

    private Place placeInCode(int code, int line) {
        int start = code + 8;
        int end = start + bytes.getInt(code + 4);
        int table = attribute(end + 2 + 8 * unsigned(end), "LineNumberTable");
        if (table < 0) return null;
        Place weightiest = null;
        Bytecode bytecode = new Bytecode(this, bytes, start, end);
        int last = table + 2 + 4 * (unsigned(table) - 1);
        // A line has several entries if it holds a loop's head, or is in a finally block.
        for (int entry = table + 2; entry <= last; entry += 4) {
            if (unsigned(entry + 2) != line) continue;
            Place place = bytecode.place(start + unsigned(entry), entry < last ? start + unsigned(entry + 4) : end);
            if (weightiest == null || place.compareTo(weightiest) > 0) weightiest = place;
        }
        return weightiest;
    }

    /** The name of the method that a constant refers to. */
    String methodName(int constant) {
        return text(unsigned(constants[unsigned(constants[constant] + 2)]));
    }

    /** A constant's value if it is a long, else 0. */
    long longValue(int constant) {
        return bytes.get(constants[constant] - 1) == LONG ? bytes.getLong(constants[constant]) : 0;
    }

    int unsigned(int offset) {
        return bytes.getChar(offset);
    }

    private String text(int constant) {
        return new String(bytes.array(), constants[constant] + 2, unsigned(constants[constant]), UTF_8);
    }

    /** The offset of the content of one of a list of attributes, or -1. */
    private int attribute(int list, String name) {
        int offset = list + 2;
        for (int count = unsigned(list); count > 0; count--) {
            if (text(unsigned(offset)).equals(name)) return offset + 6;
            offset += 6 + bytes.getInt(offset + 2);
        }
        return -1;
    }

    private int afterAttributes(int list) {
        int offset = list + 2;
        for (int count = unsigned(list); count > 0; count--) offset += 6 + bytes.getInt(offset + 2);
        return offset;
    }
}
