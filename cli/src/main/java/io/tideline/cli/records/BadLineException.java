package io.tideline.cli.records;

/** Thrown when a line of input cannot become a record. The message follows the words "Line N". */
final class BadLineException extends Exception {
    private static final long serialVersionUID = 1;

    BadLineException(String message) {
        super(message);
    }

    BadLineException(String message, Throwable cause) {
        super(message, cause);
    }
}
