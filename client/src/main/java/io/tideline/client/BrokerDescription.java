package io.tideline.client;

import io.tideline.model.Address;
import io.tideline.v1.BrokerMetadata;

/** A live broker, and the address that it advertises for gRPC. */
public final class BrokerDescription {
    private final BrokerMetadata broker;

    BrokerDescription(BrokerMetadata broker) {
        this.broker = broker;
    }

    public int id() {
        return broker.getId();
    }

    public String host() {
        return broker.getHost();
    }

    public int port() {
        return broker.getPort();
    }

    @Override
    public String toString() {
        return id() + " at " + new Address(host(), port());
    }
}
