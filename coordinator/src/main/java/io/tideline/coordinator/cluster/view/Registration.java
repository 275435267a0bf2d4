package io.tideline.coordinator.cluster.view;

import com.google.common.base.Splitter;
import io.tideline.model.Address;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;

/**
 * What a running broker says of itself. It lasts as long as the broker's ZooKeeper session.
 *
 * @param epoch higher than that of every earlier registration in the cluster
 * @param incarnation names one run of the broker's process
 * @param maxLevel the number of the highest feature level that it supports, which may be above any that this broker knows
 * @param directoryId the ids of its log directories, sorted, with commas between
 * @param cleanEpoch the epoch under which its logs were last closed in good order, if they were
 * @param listeners advertised addresses, by listener name
 * @param stopping it asks to be relieved of its partitions, because it is about to exit or its disk is stuck
 * @param suspects the epochs of the brokers that it cannot reach or hear
 */
public record Registration(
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

    /** A broker holds its port and the locks of its directories, so whoever had either before it is dead. */
    public boolean sharesAddressOrDirectoriesWith(Registration other) {
        return directoryId.equals(other.directoryId) || grpcAddress().equals(other.grpcAddress());
    }

    public Set<String> directories() {
        return new TreeSet<>(Splitter.on(',').omitEmptyStrings().splitToList(directoryId));
    }

    public Registration withEpoch(long newEpoch) {
        return new Registration(
                id, newEpoch, incarnation, maxLevel, directoryId, cleanEpoch, listeners, rack, stopping, suspects);
    }

    public Registration withDirectories(String ids) {
        return new Registration(id, epoch, incarnation, maxLevel, ids, cleanEpoch, listeners, rack, stopping, suspects);
    }

    public Registration withStopping(boolean value) {
        return new Registration(
                id, epoch, incarnation, maxLevel, directoryId, cleanEpoch, listeners, rack, value, suspects);
    }

    public Registration withSuspects(Set<Long> epochs) {
        return new Registration(
                id, epoch, incarnation, maxLevel, directoryId, cleanEpoch, listeners, rack, stopping, epochs);
    }
}
