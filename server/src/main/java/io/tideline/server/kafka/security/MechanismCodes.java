package io.tideline.server.kafka.security;

import io.tideline.security.ScramMechanism;
import io.tideline.server.kafka.translate.ApiError;
import java.util.List;
import org.apache.kafka.common.protocol.Errors;

/** Kafka's numbers for the SCRAM mechanisms. */
final class MechanismCodes {
    private static final List<ScramMechanism> FROM_ONE =
            List.of(ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512);

    private MechanismCodes() {}

    static byte of(ScramMechanism mechanism) {
        return (byte) (FROM_ONE.indexOf(mechanism) + 1);
    }

    static ScramMechanism parse(byte code) {
        if (code < 1 || code > FROM_ONE.size()) {
            throw new ApiError(Errors.UNSUPPORTED_SASL_MECHANISM, "There is no SCRAM mechanism " + code + ".");
        }
        return FROM_ONE.get(code - 1);
    }
}
