package io.tideline.coordinator.cluster.view;

import java.util.Optional;

/**
 * A broker that waits for {@code cluster recover}, as it tells the others in an ephemeral node.
 *
 * @param run what it would register, without an epoch
 * @param lostRevision that of its copy of the metadata, if ZooKeeper lacks it. Otherwise it waits only because others do.
 */
public record WaitingBroker(Registration run, Optional<String> clusterId, Optional<Revision> lostRevision) {}
