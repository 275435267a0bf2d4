package io.tideline.coordinator.cluster.store;

import org.jspecify.annotations.Nullable;

/** A call to the store failed. Whether a write took effect is not known, whatever the cause. */
public final class StoreException extends Exception {
    private static final long serialVersionUID = 1;

    private final boolean conflict;

    private StoreException(String message, @Nullable Throwable cause, boolean conflict) {
        super(message, cause);
        this.conflict = conflict;
    }

    public static StoreException conflict(Throwable cause) {
        return new StoreException("another broker wrote first: " + cause.getMessage(), cause, true);
    }

    public static StoreException unavailable(String address, Throwable cause) {
        return new StoreException("ZooKeeper at " + address + " failed: " + cause.getMessage(), cause, false);
    }

    public static StoreException changingTooFast() {
        return new StoreException("the metadata in ZooKeeper changes faster than it can be read", null, false);
    }

    /** Whether the store works, but held something other than what the write expected. */
    public boolean isConflict() {
        return conflict;
    }
}
