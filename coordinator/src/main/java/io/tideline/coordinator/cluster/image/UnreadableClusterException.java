package io.tideline.coordinator.cluster.image;

/** What ZooKeeper holds is from a newer version, or was not written by Tideline. */
public final class UnreadableClusterException extends RuntimeException {
    private static final long serialVersionUID = 1;

    UnreadableClusterException(String path, String problem) {
        super("The ZooKeeper node /tideline" + path + " cannot be used: " + problem + ".");
    }

    UnreadableClusterException(String path, RuntimeException cause) {
        this(path, String.valueOf(cause.getMessage()));
        initCause(cause);
    }
}
