package io.tideline.benchmarks;

import java.util.List;
import java.util.Optional;

/** A system, and the client library that drives it. */
enum SystemUnderTest {
    TIDELINE("tideline", ClusterSetup.TIDELINE),
    TIDELINE_WITH_KAFKA_CLIENT("tideline+kafka-client", ClusterSetup.TIDELINE),
    SECURE_TIDELINE("secure-tideline", ClusterSetup.SECURE_TIDELINE),
    SECURE_TIDELINE_WITH_KAFKA_CLIENT("secure-tideline+kafka-client", ClusterSetup.SECURE_TIDELINE),
    KAFKA("kafka", ClusterSetup.KAFKA);

    static final List<SystemUnderTest> PLAIN = List.of(TIDELINE, TIDELINE_WITH_KAFKA_CLIENT, KAFKA);

    private final String label;
    private final ClusterSetup setup;

    SystemUnderTest(String label, ClusterSetup setup) {
        this.label = label;
        this.setup = setup;
    }

    ClusterSetup setup() {
        return setup;
    }

    boolean usesKafkaClient() {
        return this != TIDELINE && this != SECURE_TIDELINE;
    }

    /** For a secure system, returns the same system without security. */
    Optional<SystemUnderTest> withoutSecurity() {
        return setup == ClusterSetup.SECURE_TIDELINE
                ? Optional.of(usesKafkaClient() ? TIDELINE_WITH_KAFKA_CLIENT : TIDELINE)
                : Optional.empty();
    }

    @Override
    public String toString() {
        return label;
    }
}
