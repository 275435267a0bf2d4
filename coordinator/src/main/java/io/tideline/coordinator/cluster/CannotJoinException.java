package io.tideline.coordinator.cluster;

/** This broker must not take part in the cluster that it found. The message says why, and what to do. */
final class CannotJoinException extends RuntimeException {
    private static final long serialVersionUID = 1;

    CannotJoinException(String message) {
        super(message);
    }
}
