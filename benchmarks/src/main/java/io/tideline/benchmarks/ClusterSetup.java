package io.tideline.benchmarks;

import java.util.Locale;

/** A broker implementation and its security. Each {@link SystemUnderTest} with the same setup shares one cluster. */
enum ClusterSetup {
    TIDELINE,
    /** With TLS, passwords and ACLs. */
    SECURE_TIDELINE,
    KAFKA;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
