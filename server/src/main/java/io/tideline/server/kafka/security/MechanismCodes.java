package io.tideline.server.kafka.security;

import io.tideline.coordinator.access.Mechanism;
import io.tideline.server.kafka.translate.Refusal;
import java.util.List;
import org.apache.kafka.common.protocol.Errors;

/** Kafka's numbers for the SCRAM mechanisms. */
final class MechanismCodes {
    private static final List<Mechanism> FROM_ONE = List.of(Mechanism.SCRAM_SHA_256, Mechanism.SCRAM_SHA_512);

    private MechanismCodes() {}

    static byte of(Mechanism mechanism) {
        return (byte) (FROM_ONE.indexOf(mechanism) + 1);
    }

    static Mechanism parse(byte code) {
        if (code < 1 || code > FROM_ONE.size()) {
            throw new Refusal(Errors.UNSUPPORTED_SASL_MECHANISM, "There is no SCRAM mechanism " + code + ".");
        }
        return FROM_ONE.get(code - 1);
    }
}
