package io.tideline.coordinator.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.common.net.InetAddresses;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.util.List;

/**
 * An ACL binding, as in Kafka: it allows or denies one operation to a principal.
 *
 * @param resource its name is a prefix if {@code prefixed} (KIP-290). Otherwise {@code *} stands for every name
 * @param principal as in {@code User:alice}. {@code User:*} stands for everyone
 * @param host an IP address, or {@code *}
 */
public record Acl(
        AccessResource resource,
        boolean prefixed,
        String principal,
        String host,
        AccessOperation operation,
        boolean deny) {
    public static final String ANY = "*";
    public static final String USER = "User:";
    private static final String ANYBODY = USER + ANY;
    private static final int MAX_TEXT_LENGTH = 1_000;

    /**
     * @throws ApiException with {@code INVALID_REQUEST} if the ACL could never match: such a denial would deny nothing
     */
    public Acl {
        require(!resource.name().isEmpty(), "An ACL needs the name of a resource, or *.");
        require(
                resource.name().length() <= MAX_TEXT_LENGTH && principal.length() <= MAX_TEXT_LENGTH,
                "An ACL's name and principal have at most " + MAX_TEXT_LENGTH + " characters.");
        require(
                resource.type() != AccessResource.Type.CLUSTER
                        || (resource.equals(AccessResource.CLUSTER) && !prefixed),
                "The cluster's only name is " + AccessResource.CLUSTER.name() + ".");
        require(
                principal.startsWith(USER) && principal.length() > USER.length(),
                "A principal has the form User:NAME.");
        if (!host.equals(ANY)) {
            require(InetAddresses.isInetAddress(host) && !host.contains("%"), "An ACL's host is an IP address, or *.");
        }
        host = shortestFormOf(host);
    }

    /** Normalises an IP address, since IPv6 has many spellings. Any other text stays as it is. */
    public static String shortestFormOf(String host) {
        return InetAddresses.isInetAddress(host) && !host.contains("%")
                ? InetAddresses.toAddrString(InetAddresses.forString(host))
                : host;
    }

    /** A hash that is the same for equal ACLs, and for no others. */
    public String id() {
        Hasher hasher = Hashing.sha256().newHasher();
        for (String part :
                List.of(EnumNames.of(resource.type()), resource.name(), principal, host, EnumNames.of(operation))) {
            hasher.putInt(part.length()).putString(part, UTF_8);
        }
        return hasher.putBoolean(prefixed).putBoolean(deny).hash().toString();
    }

    public boolean coversName(String name) {
        return prefixed
                ? name.startsWith(resource.name())
                : resource.name().equals(name) || resource.name().equals(ANY);
    }

    /** Whether this ACL applies to the requester and the operation. The caller matches the resource. */
    boolean decides(Requester who, AccessOperation wanted) {
        return (principal.equals(who.principal()) || principal.equals(ANYBODY))
                && (host.equals(ANY) || host.equals(who.host()))
                && (deny ? operation.covers(wanted) : operation.implies(wanted));
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new ApiException(ErrorCode.INVALID_REQUEST, otherwise);
        }
    }
}
