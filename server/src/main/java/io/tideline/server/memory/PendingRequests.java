package io.tideline.server.memory;

/**
 * What one connection has of requests that have not started.
 *
 * @param missingBytes the further memory that they need to arrive in full, by the sizes that they announced
 * @param heldBack whether they wait for the broker's work on earlier requests, and not for the client
 */
public record PendingRequests(long heldBytes, long missingBytes, boolean heldBack) {
    public static final PendingRequests NONE = new PendingRequests(0, 0, false);
}
