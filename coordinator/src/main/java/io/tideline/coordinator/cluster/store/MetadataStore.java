package io.tideline.coordinator.cluster.store;

import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A tree of versioned values that every broker shares. Calls block for a bounded time and are never retried, since only
 * the caller can tell what a second attempt would mean. Paths start with a slash, and {@code ""} is the root.
 */
public interface MetadataStore {
    int MAX_READ_AT_ONCE = 1_000;

    /** @param owner the session of an ephemeral node, or 0 */
    record Node(String value, int version, long owner) {}

    /** A watch on the tree, called on the store's own thread. It hears of a change before any read shows it. */
    interface Listener {
        void onChanged(String path);

        /** The connection came or went, so changes may have been missed. {@link #watch} must be called again. */
        void onConnectionChanged();
    }

    void connect(Listener listener);

    /** Reports every later change in the tree to the listener, and creates the tree's root if need be. */
    void watch() throws StoreException;

    /** The current session's id. Ephemeral nodes last as long as the session that created them. */
    long session() throws StoreException;

    /** One result for each path. The reads are not atomic as a group. */
    List<Optional<Node>> read(List<String> paths) throws StoreException;

    /**
     * As {@link #read}, for one to {@link #MAX_READ_AT_ONCE} paths, but the results are of one moment.
     *
     * @param atThatMoment runs before this returns: after the notices of all earlier changes, and before any later one's
     */
    List<Optional<Node>> readAtOnce(List<String> paths, Runnable atThatMoment) throws StoreException;

    /** When the node was last written, by the store's own clock. Empty if there is no such node. */
    OptionalLong writtenAtMs(String path) throws StoreException;

    /** The paths of the children of all these. A missing parent has none. */
    List<String> children(List<String> parents) throws StoreException;

    /** All or nothing. If this throws, the writes may still have been applied: read again to find out. */
    void write(List<StoreWrite> writes) throws StoreException;

    /** Ends the session. */
    void close();
}
