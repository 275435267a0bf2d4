package io.tideline.cli.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The layout of {@code %v{unpack[...]}}, which prints binary integers as text. Each of its letters is among {@link #LETTERS}. */
record UnpackLayout(String letters) {
    static final String LETTERS = "<>bBhHiIqQc.sx$";

    /** A field that does not fit the layout is printed as far as it does, with a note. Null and empty print nothing. */
    byte[] apply(byte[] field) {
        var out = new ByteArrayOutputStream();
        ByteBuffer in = ByteBuffer.wrap(field).order(ByteOrder.LITTLE_ENDIAN);
        for (int i = 0; i < letters.length() && field.length > 0; i++) {
            char letter = letters.charAt(i);
            if (in.remaining() < bytesFor(letter)) {
                out.writeBytes("(too short)".getBytes(UTF_8));
                break;
            }
            switch (letter) {
                case '<' -> in.order(ByteOrder.LITTLE_ENDIAN);
                case '>' -> in.order(ByteOrder.BIG_ENDIAN);
                case 'x' -> {}
                case 'c', '.' -> out.write(in.get());
                case 's' -> {
                    out.write(field, in.position(), in.remaining());
                    in.position(in.limit());
                }
                case '$' -> out.writeBytes((in.hasRemaining() ? "(too long)" : "").getBytes(UTF_8));
                default -> out.writeBytes(integer(letter, in).getBytes(UTF_8));
            }
        }
        return out.toByteArray();
    }

    private static int bytesFor(char letter) {
        return switch (letter) {
            case 'b', 'B', 'c', '.' -> Byte.BYTES;
            case 'h', 'H' -> Short.BYTES;
            case 'i', 'I' -> Integer.BYTES;
            case 'q', 'Q' -> Long.BYTES;
            default -> 0;
        };
    }

    private static String integer(char letter, ByteBuffer in) {
        return switch (letter) {
            case 'b' -> Byte.toString(in.get());
            case 'B' -> Integer.toString(Byte.toUnsignedInt(in.get()));
            case 'h' -> Short.toString(in.getShort());
            case 'H' -> Integer.toString(Short.toUnsignedInt(in.getShort()));
            case 'i' -> Integer.toString(in.getInt());
            case 'I' -> Integer.toUnsignedString(in.getInt());
            case 'q' -> Long.toString(in.getLong());
            case 'Q' -> Long.toUnsignedString(in.getLong());
            default -> throw new IllegalArgumentException(letter + " is not an integer's letter");
        };
    }
}
