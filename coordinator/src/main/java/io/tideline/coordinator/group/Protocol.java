package io.tideline.coordinator.group;

import java.util.Set;
import java.util.function.Function;

/**
 * One way of running a group.
 *
 * @param keyTypes of its records. Each key must begin with the group's id.
 */
public record Protocol(Class<? extends Group> type, Set<Integer> keyTypes, Function<GroupContext, Group> factory) {}
