package io.tideline.testkit.network;

import io.tideline.model.Address;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * The endpoint that a proxy connects to.
 *
 * @param address where it really listens. While that is not known, calls wait
 * @param acks gives the reader for each new connection
 */
public record Destination(Endpoint endpoint, Supplier<Optional<Address>> address, Supplier<AckDetector> acks) {
    public Destination(Endpoint endpoint, Address address) {
        this(endpoint, () -> Optional.of(address), () -> AckDetector.NONE);
    }

    /** Returns this destination for connections whose acks may be dropped. */
    public Destination withAcks(Supplier<AckDetector> detectors) {
        return new Destination(endpoint, address, detectors);
    }
}
