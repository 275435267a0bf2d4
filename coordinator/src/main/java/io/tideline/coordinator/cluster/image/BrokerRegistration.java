package io.tideline.coordinator.cluster.image;

import com.google.common.base.Splitter;
import io.tideline.model.Address;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;

/**
 * A broker's registration: the ephemeral znode that lasts as long as its ZooKeeper session.
 *
 * @param epoch the broker epoch (KIP-380), which is higher than that of every earlier registration in the cluster
 * @param incarnation the id of one run of the broker's process
 * @param maxLevel the number of the highest feature level that it supports, which may be above any that this broker
 *     knows
 * @param directoryId the ids of its log directories, sorted, with commas between
 * @param cleanEpoch the broker epoch of its last shutdown, if that was clean
 * @param listeners advertised addresses, by listener name
 * @param stopping whether it asks to hand off its partitions, as when it is about to exit or its disk is stuck
 * @param suspects the broker epochs of the peers that it cannot reach, or gets no heartbeats from
 */
public record BrokerRegistration(
        int id,
        long epoch,
        String incarnation,
        int maxLevel,
        String directoryId,
        OptionalLong cleanEpoch,
        Map<String, Address> listeners,
        Optional<String> rack,
        boolean stopping,
        Set<Long> suspects) {
    public static final String GRPC_LISTENER = "GRPC";
    public static final String HTTP_LISTENER = "HTTP";

    public Address grpcAddress() {
        Address address = listeners.get(GRPC_LISTENER);
        if (address == null) {
            throw new IllegalStateException("broker " + id + " registered without a gRPC listener");
        }
        return address;
    }

    /** A broker holds its port and the locks of its directories, so an earlier process with either is dead. */
    public boolean sharesAddressOrDirectoriesWith(BrokerRegistration other) {
        return directoryId.equals(other.directoryId) || grpcAddress().equals(other.grpcAddress());
    }

    public Set<String> directories() {
        return new TreeSet<>(Splitter.on(',').omitEmptyStrings().splitToList(directoryId));
    }

    public BrokerRegistration withEpoch(long newEpoch) {
        return new BrokerRegistration(
                id, newEpoch, incarnation, maxLevel, directoryId, cleanEpoch, listeners, rack, stopping, suspects);
    }

    public BrokerRegistration withDirectories(String ids) {
        return new BrokerRegistration(
                id, epoch, incarnation, maxLevel, ids, cleanEpoch, listeners, rack, stopping, suspects);
    }

    public BrokerRegistration withStopping(boolean value) {
        return new BrokerRegistration(
                id, epoch, incarnation, maxLevel, directoryId, cleanEpoch, listeners, rack, value, suspects);
    }

    public BrokerRegistration withSuspects(Set<Long> epochs) {
        return new BrokerRegistration(
                id, epoch, incarnation, maxLevel, directoryId, cleanEpoch, listeners, rack, stopping, epochs);
    }
}
