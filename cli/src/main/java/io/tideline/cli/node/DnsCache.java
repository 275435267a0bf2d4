package io.tideline.cli.node;

import java.security.Security;

/**
 * The lifetime of the JVM's cached DNS answers. By default it keeps a DNS answer for 30 seconds, and the lack of one
 * for 10. A pod that has moved would be out of its peers' reach for that long.
 */
public final class DnsCache {
    private static final String SECONDS = "1";

    private DnsCache() {}

    /**
     * Call it before the first lookup, which is when the JVM reads the limits. System properties still override them.
     */
    public static void shorten() {
        Security.setProperty("networkaddress.cache.ttl", System.getProperty("sun.net.inetaddr.ttl", SECONDS));
        Security.setProperty(
                "networkaddress.cache.negative.ttl", System.getProperty("sun.net.inetaddr.negative.ttl", SECONDS));
    }
}
