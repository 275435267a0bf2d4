package io.tideline.testkit.network;

/** A fault that is in force. Impairments add up, and healing one leaves the others. */
public interface Impairment {
    /** Does nothing the second time. */
    void heal();

    static Impairment allOf(Iterable<Impairment> parts) {
        return () -> parts.forEach(Impairment::heal);
    }
}
