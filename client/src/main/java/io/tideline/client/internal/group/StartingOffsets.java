package io.tideline.client.internal.group;

import io.tideline.client.internal.consumer.ConsumerAssignment;
import io.tideline.client.internal.consumer.FetchPosition;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * The lookup of newly assigned partitions' committed offsets, during which the other partitions are still read. It is
 * confined to the caller's thread.
 */
final class StartingOffsets {
    private record Lookup(Set<PartitionName> partitions, CompletableFuture<Map<PartitionName, FetchPosition>> answer) {}

    private final ConsumerAssignment<?> assignment;
    private final Function<Set<PartitionName>, CompletableFuture<Map<PartitionName, FetchPosition>>> fetch;
    private final Set<PartitionName> unasked = new LinkedHashSet<>();
    private final List<Lookup> lookups = new ArrayList<>();

    StartingOffsets(
            ConsumerAssignment<?> assignment,
            Function<Set<PartitionName>, CompletableFuture<Map<PartitionName, FetchPosition>>> fetch) {
        this.assignment = assignment;
        this.fetch = fetch;
    }

    void add(Collection<PartitionName> partitions) {
        partitions.forEach(assignment::deferStart);
        unasked.addAll(partitions);
    }

    /** Forgets the partitions' lookups. If one is assigned again, an old result would miss other members' commits. */
    void remove(Set<PartitionName> partitions) {
        unasked.removeAll(partitions);
        lookups.forEach(lookup -> lookup.partitions.removeAll(partitions));
    }

    /** Applies finished lookups and starts new ones, without blocking. A lookup that times out is retried forever. */
    void advance() throws InterruptedException {
        for (Lookup lookup : List.copyOf(lookups)) {
            if (lookup.answer.isDone()) {
                try {
                    finish(lookup);
                } catch (ApiException failure) {
                    if (failure.code() != ErrorCode.TIMED_OUT) {
                        throw failure;
                    }
                }
            }
        }
        ask();
    }

    /** Blocks until the partition has its committed offset, or is known to have none. */
    void await(PartitionName partition) throws InterruptedException {
        if (!assignment.awaitsStart(partition)) {
            return;
        }
        ask();
        for (Lookup lookup : List.copyOf(lookups)) {
            if (lookup.partitions.contains(partition)) {
                finish(lookup);
            }
        }
    }

    private void ask() {
        unasked.removeIf(partition -> !assignment.awaitsStart(partition));
        if (!unasked.isEmpty()) {
            var lookup = new Lookup(new LinkedHashSet<>(unasked), fetch.apply(Set.copyOf(unasked)));
            unasked.clear();
            lookups.add(lookup);
            lookup.answer.whenComplete((offsets, error) -> assignment.nudge());
        }
    }

    private void finish(Lookup lookup) throws InterruptedException {
        try {
            Map<PartitionName, FetchPosition> offsets = assignment.cluster().await(lookup.answer);
            lookups.remove(lookup);
            lookup.partitions.forEach(partition -> assignment.start(partition, offsets.get(partition)));
        } catch (ApiException failure) {
            lookups.remove(lookup);
            unasked.addAll(lookup.partitions);
            throw failure;
        }
    }
}
