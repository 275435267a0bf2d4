package io.tideline.server.access;

import java.util.Optional;

/**
 * The sender of a request, for the log. It plays no part in authorization.
 *
 * @param clientId the sender's {@code client.id}, or empty
 * @param relayedFor the {@link #describe description} of the client whose request this sender, a broker, forwarded
 */
public record RequestOrigin(String principal, String host, String clientId, Optional<String> relayedFor) {
    private static final int MAX_NAME_LENGTH = 250;
    private static final int MAX_RELAYED_LENGTH = 3 * MAX_NAME_LENGTH;

    public RequestOrigin(AuthenticatedIdentity identity, String host, String clientId) {
        this(identity.principal(), host, clientId, Optional.empty());
    }

    public RequestOrigin relaying(String description) {
        return new RequestOrigin(principal, host, clientId, Optional.of(description));
    }

    /** One line of bounded length, which always names the sender as this broker knows it. */
    public String describe() {
        String sender = LogText.oneLine(principal, MAX_NAME_LENGTH) + " at " + host;
        if (relayedFor.isPresent()) {
            return LogText.oneLine(relayedFor.get(), MAX_RELAYED_LENGTH) + ", relayed by " + sender;
        }
        return clientId.isEmpty()
                ? sender
                : "%s with client id \"%s\""
                        .formatted(
                                sender,
                                LogText.oneLine(clientId, MAX_NAME_LENGTH).replace('"', '?'));
    }
}
