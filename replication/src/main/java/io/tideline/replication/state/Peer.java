package io.tideline.replication.state;

import io.tideline.model.Address;

/**
 * A live broker, under one registration.
 *
 * @param address its gRPC listener
 * @param mayJoinIsr false once it has begun to stop
 */
public record Peer(int id, long epoch, Address address, boolean mayJoinIsr) {}
