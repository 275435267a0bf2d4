package io.tideline.benchmarks;

import java.util.List;
import java.util.Optional;

/** A system, and the client library that drives it. */
enum Contender {
    TIDELINE("tideline", Setup.TIDELINE),
    TIDELINE_WITH_KAFKA_CLIENT("tideline+kafka-client", Setup.TIDELINE),
    SECURE_TIDELINE("secure-tideline", Setup.SECURE_TIDELINE),
    SECURE_TIDELINE_WITH_KAFKA_CLIENT("secure-tideline+kafka-client", Setup.SECURE_TIDELINE),
    KAFKA("kafka", Setup.KAFKA);

    static final List<Contender> PLAIN = List.of(TIDELINE, TIDELINE_WITH_KAFKA_CLIENT, KAFKA);

    private final String label;
    private final Setup setup;

    Contender(String label, Setup setup) {
        this.label = label;
        this.setup = setup;
    }

    Setup setup() {
        return setup;
    }

    boolean usesKafkaClient() {
        return this != TIDELINE && this != SECURE_TIDELINE;
    }

    /** For a secure contender, the one that differs from it only in that. */
    Optional<Contender> withoutSecurity() {
        return setup == Setup.SECURE_TIDELINE
                ? Optional.of(usesKafkaClient() ? TIDELINE_WITH_KAFKA_CLIENT : TIDELINE)
                : Optional.empty();
    }

    @Override
    public String toString() {
        return label;
    }
}
