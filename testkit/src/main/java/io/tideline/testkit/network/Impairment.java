package io.tideline.testkit.network;

/** Something that was done to the network. Impairments add up, and healing one leaves the others. */
public interface Impairment {
    /** Does nothing the second time. */
    void heal();

    static Impairment allOf(Iterable<Impairment> parts) {
        return () -> parts.forEach(Impairment::heal);
    }
}
