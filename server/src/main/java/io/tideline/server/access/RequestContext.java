package io.tideline.server.access;

import java.util.Optional;

/**
 * Who sent a request, and through which listener. Authorization does not use it, but {@link CallerRights}.
 *
 * @param clientId the sender's {@code client.id}, or empty
 * @param relayedFor the {@link #describe description} of the client whose request this sender, a broker, forwarded
 */
public record RequestContext(
        String principal, String host, String clientId, Listener listener, Optional<String> relayedFor) {
    public enum Listener {
        KAFKA,
        GRPC
    }

    private static final int MAX_NAME_LENGTH = 250;
    private static final int MAX_RELAYED_LENGTH = 3 * MAX_NAME_LENGTH;

    public RequestContext(AuthenticatedIdentity identity, String host, String clientId, Listener listener) {
        this(identity.principal(), host, clientId, listener, Optional.empty());
    }

    public RequestContext relaying(String description) {
        return new RequestContext(principal, host, clientId, listener, Optional.of(description));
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
