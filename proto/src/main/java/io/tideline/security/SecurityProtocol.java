package io.tideline.security;

/** How a listener is reached, in Kafka's words. */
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
