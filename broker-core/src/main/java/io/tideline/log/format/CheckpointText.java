package io.tideline.log.format;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** The frame of every checkpoint file: a version line, a count line, and that many lines of fields. */
final class CheckpointText {
    private static final String VERSION = "0";

    private CheckpointText() {}

    static String format(List<String> entries) {
        return VERSION + "\n" + entries.size() + "\n"
                + entries.stream().map(entry -> entry + "\n").collect(joining());
    }

    /** @param parser throws {@link IllegalArgumentException} for fields that make no sense */
    static <T> List<T> parse(Path file, String text, int fieldCount, Function<String[], T> parser)
            throws CorruptLogException {
        List<String> lines = text.lines().toList();
        if (lines.isEmpty()) {
            return List.of();
        }
        if (!lines.get(0).equals(VERSION)) {
            throw new CorruptLogException(Corruption.at(file, 0, "it does not start with version " + VERSION));
        }
        if (lines.size() < 2 || !lines.get(1).equals(Integer.toString(lines.size() - 2)) || !text.endsWith("\n")) {
            throw new CorruptLogException(Corruption.at(file, 2, "it does not have as many whole lines as it says"));
        }
        List<T> entries = new ArrayList<>();
        long position = lines.get(0).length() + lines.get(1).length() + 2L;
        for (String line : lines.subList(2, lines.size())) {
            String[] fields = line.split(" ", -1);
            try {
                if (fields.length != fieldCount) {
                    throw new IllegalArgumentException("expected " + fieldCount + " fields");
                }
                entries.add(parser.apply(fields));
            } catch (IllegalArgumentException e) {
                throw new CorruptLogException(
                        Corruption.at(file, position, "a line makes no sense: " + e.getMessage()));
            }
            position += line.length() + 1;
        }
        return entries;
    }

    static long offset(String field) {
        long offset = Long.parseLong(field);
        if (offset < 0) {
            throw new IllegalArgumentException("negative offset");
        }
        return offset;
    }
}
