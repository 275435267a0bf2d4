package io.tideline.security;

/** A listener's or client's {@code security.protocol}, as in Kafka. */
public enum SecurityProtocol {
    PLAINTEXT,
    SSL,
    SASL_PLAINTEXT,
    SASL_SSL;

    public boolean usesTls() {
        return this == SSL || this == SASL_SSL;
    }

    public boolean usesPasswords() {
        return this == SASL_PLAINTEXT || this == SASL_SSL;
    }
}
