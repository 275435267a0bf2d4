package io.tideline.benchmarks;

import java.util.Locale;

/** A system, and how it is set up. The contenders of one setup share a cluster. */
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
