package io.tideline.log.format;

import java.nio.file.Path;
import java.util.OptionalLong;

/**
 * A place where a file does not hold what was written to it.
 *
 * @param offset the first offset that cannot be trusted, in a file that has to do with offsets
 */
public record Corruption(Path file, long position, OptionalLong offset, String reason) {
    public static Corruption at(Path file, long position, long offset, String reason) {
        return new Corruption(file, position, OptionalLong.of(offset), reason);
    }

    public static Corruption at(Path file, long position, String reason) {
        return new Corruption(file, position, OptionalLong.empty(), reason);
    }

    @Override
    public String toString() {
        String where = offset.isPresent() ? ", offset " + offset.getAsLong() : "";
        return "%s is damaged at position %d%s: %s".formatted(file, position, where, reason);
    }
}
