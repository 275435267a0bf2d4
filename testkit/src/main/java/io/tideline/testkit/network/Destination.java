package io.tideline.testkit.network;

import io.tideline.model.Address;

/** Who is called, and where it really listens. */
public record Destination(Endpoint endpoint, Address address) {}
