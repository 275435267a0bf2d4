package io.tideline.coordinator.access;

/**
 * The caller whose request is being authorized.
 *
 * @param principal as in {@code User:alice}
 * @param host the IP address that it connects from, in its shortest form
 */
public record Requester(String principal, String host) {
    @Override
    public String toString() {
        return principal + " at " + host;
    }
}
