package io.tideline.coordinator.group;

import java.util.Set;
import java.util.function.Function;

/**
 * A rebalance protocol, classic or consumer, as the group coordinator sees it.
 *
 * @param keyTypes the key types of the protocol's records. Each key must begin with the group id.
 */
public record GroupProtocol(
        Class<? extends Group> type, Set<Integer> keyTypes, Function<GroupContext, Group> factory) {}
