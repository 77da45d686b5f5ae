package lastgasp.agent;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** One method's instructions. A job and an endless loop have the same stack; only their code tells them apart. */
final class Bytecode {
    private static final int LDC2_W = 0x14;
    private static final int IINC = 0x84;
    private static final int LCMP = 0x94;
    private static final int IFEQ = 0x99;
    private static final int IF_ICMPLT = 0xa1;
    private static final int IF_ICMPLE = 0xa4;
    private static final int GOTO = 0xa7;
    private static final int TABLESWITCH = 0xaa;
    private static final int LOOKUPSWITCH = 0xab;
    private static final int INVOKEVIRTUAL = 0xb6;
    private static final int INVOKEINTERFACE = 0xb9;
    private static final int WIDE = 0xc4;
    private static final int IFNULL = 0xc6;
    private static final int IFNONNULL = 0xc7;
    /** Each instruction's length, sixteen opcodes a group. Zero stands for one that varies. */
    private static final String LENGTHS = ""
            + "1111111111111111" + "2323322222111111" + "1111111111111111" + "1111112222211111"
            + "1111111111111111" + "1111111111111111" + "1111111111111111" + "1111111111111111"
            + "1111311111111111" + "1111111113333333" + "3333333332001111" + "1133333335532311" + "3311043355";

    private static final List<String> COUNTING_CALLS = Arrays.asList("hasNext", "hasMoreElements", "next", "isEmpty");
    /** A sleep of this many milliseconds only keeps the process alive. */
    private static final long FOR_EVER = 3_600_000;

    private final ClassFile file;
    private final ByteBuffer bytes;
    private final int start;
    private final int end;

    Bytecode(ClassFile file, ByteBuffer bytes, int start, int end) {
        this.file = file;
        this.bytes = bytes;
        this.start = start;
        this.end = end;
    }

    /** Where the line is whose instructions lie between two offsets. */
    Place place(int from, int to) {
        if (largestLong(from, to) >= FOR_EVER || isWatchdog(from, to)) return Place.BACKGROUND;
        Place place = Place.STRAIGHT;
        for (int jump = from; jump < end; jump = next(jump)) {
            if (!isJump(jump)) continue;
            int head = target(jump);
            if (head > jump || head >= to || isCounted(head, jump)) continue;
            if (!calls(head, from, "take")) return Place.BACKGROUND;
            place = Place.CONSUMER;
        }
        return place;
    }

    private long largestLong(int from, int to) {
        long largest = 0;
        for (int offset = from; offset < to; offset = next(offset)) {
            if (opcode(offset) == LDC2_W) largest = Math.max(largest, file.longValue(file.unsigned(offset + 1)));
        }
        return largest;
    }

    /** Whether the line waits for a time, and the method then ends the process. */
    private boolean isWatchdog(int from, int to) {
        boolean waits = calls(from, to, "sleep") || largestLong(from, to) > 0;
        return calls(from, end, "halt") || waits && calls(from, end, "exit");
    }

    /** Whether a loop's condition counts, or goes through a collection. Compilers put it first or last. */
    private boolean isCounted(int head, int jump) {
        int previous = head;
        boolean isFirst = true;
        for (int offset = head; offset <= jump; offset = next(offset)) {
            if (isJump(offset) && opcode(offset) != GOTO) {
                boolean isCondition = offset == jump || isFirst && target(offset) > jump;
                if (isCondition && isCountingTest(previous, offset)) return true;
                isFirst = false;
            }
            previous = offset;
        }
        return false;
    }

    private boolean isCountingTest(int previous, int test) {
        return opcode(test) >= IF_ICMPLT && opcode(test) <= IF_ICMPLE
                || opcode(previous) == LCMP
                || COUNTING_CALLS.contains(callee(previous));
    }

    private boolean calls(int from, int to, String method) {
        for (int offset = from; offset < to; offset = next(offset)) {
            if (callee(offset).equals(method)) return true;
        }
        return false;
    }

    /** Empty for an instruction that is no call. */
    private String callee(int offset) {
        boolean isCall = opcode(offset) >= INVOKEVIRTUAL && opcode(offset) <= INVOKEINTERFACE;
        return isCall ? file.methodName(file.unsigned(offset + 1)) : "";
    }

    private boolean isJump(int offset) {
        int opcode = opcode(offset);
        return opcode >= IFEQ && opcode <= GOTO || opcode == IFNULL || opcode == IFNONNULL;
    }

    private int target(int jump) {
        return jump + bytes.getShort(jump + 1);
    }

    private int opcode(int offset) {
        return bytes.get(offset) & 0xff;
    }

    private int next(int offset) {
        int aligned = start + ((offset - start + 4) & ~3);
        switch (opcode(offset)) {
            case TABLESWITCH:
                return aligned + 12 + 4 * (bytes.getInt(aligned + 8) - bytes.getInt(aligned + 4) + 1);
            case LOOKUPSWITCH:
                return aligned + 8 + 8 * bytes.getInt(aligned + 4);
            case WIDE:
                return offset + (opcode(offset + 1) == IINC ? 6 : 4);
            default:
                return offset + LENGTHS.charAt(opcode(offset)) - '0';
        }
    }
}
