package io.tideline.testkit.network;

import io.tideline.model.Address;

/** The endpoint that a proxy connects to, and the address at which it really listens. */
public record Destination(Endpoint endpoint, Address address) {}
