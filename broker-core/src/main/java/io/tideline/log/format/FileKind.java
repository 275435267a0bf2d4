package io.tideline.log.format;

import java.nio.file.Path;
import java.util.OptionalLong;

/** The files that are named by a 20-digit offset. */
public enum FileKind {
    LOG(".log"),
    OFFSET_INDEX(".index"),
    TIME_INDEX(".timeindex"),
    TRANSACTION_INDEX(".txnindex"),
    GAP_INDEX(".gapindex"),
    SNAPSHOT(".snapshot");

    private static final int DIGITS = 20;
    private static final String LARGEST = "0" + Long.MAX_VALUE;

    private final String extension;

    FileKind(String extension) {
        this.extension = extension;
    }

    public String fileName(long offset) {
        String digits = Long.toString(offset);
        return "0".repeat(DIGITS - digits.length()) + digits + extension;
    }

    /** Whether the file has this extension, perhaps followed by that of a {@link FileSuffix}. */
    public boolean matches(Path file) {
        String name = String.valueOf(file.getFileName());
        return name.endsWith(extension) || name.contains(extension + ".");
    }

    public OptionalLong offsetOf(String fileName, FileSuffix suffix) {
        boolean ours = fileName.length() > DIGITS && fileName.substring(DIGITS).equals(extension + suffix.suffix());
        return ours ? leadingOffset(fileName) : OptionalLong.empty();
    }

    public static OptionalLong leadingOffset(String fileName) {
        String digits = fileName.substring(0, Math.min(DIGITS, fileName.length()));
        boolean isOffset = digits.length() == DIGITS
                && digits.chars().allMatch(c -> c >= '0' && c <= '9')
                && digits.compareTo(LARGEST) <= 0;
        return isOffset ? OptionalLong.of(Long.parseLong(digits)) : OptionalLong.empty();
    }
}
