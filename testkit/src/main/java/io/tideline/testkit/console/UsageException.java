package io.tideline.testkit.console;

/**
 * An error that ends a command with exit code 2, for a mistake in its arguments that their declarations cannot catch.
 */
public final class UsageException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public UsageException(String message) {
        super(message);
    }

    public static void requireAtLeast(long minimum, long value, String option) {
        if (value < minimum) {
            throw new UsageException("%s must be at least %d, not %d.".formatted(option, minimum, value));
        }
    }
}
