package io.tideline.coordinator.cluster.image;

import java.util.Optional;

/**
 * The ephemeral znode by which a broker tells the others that it waits for {@code cluster recover}.
 *
 * @param run what the broker would register, without an epoch
 * @param lostRevision the revision of its copy of the metadata, if ZooKeeper lacks that. Otherwise the broker waits
 *     only because others do.
 */
public record WaitingBroker(BrokerRegistration run, Optional<String> clusterId, Optional<Revision> lostRevision) {}
