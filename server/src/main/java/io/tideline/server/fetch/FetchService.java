package io.tideline.server.fetch;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.log.read.LogSlice;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.loop.SendCredit;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.replication.CopiedBatches;
import io.tideline.replication.IsolationLevel;
import io.tideline.replication.ReplicaThreads;
import io.tideline.replication.manager.Replica;
import io.tideline.server.access.CallerRights;
import io.tideline.server.routing.GuardedReply;
import io.tideline.server.routing.PartitionRouter;
import io.tideline.server.routing.TrafficMeters;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;

/** The entry to the fetch path for one caller. It gives each {@link FetchOperation} its sink and its loop. Thread-safe. */
public final class FetchService {
    /**
     * A fetch from one partition, whose batches are copied into memory.
     *
     * @param topicId as text. If present, the topic must be that one and not a later one of its name.
     * @param lastEpoch the leader epoch of the batch that the consumer read last
     */
    public record CopyRequest(
            PartitionName partition,
            Optional<String> topicId,
            long offset,
            OptionalInt lastEpoch,
            IsolationLevel isolation,
            int minBytes,
            int maxBytes,
            long maxWaitMs) {}

    private final PartitionRouter partitions;
    private final CallerRights access;
    private final ReplicaThreads threads;
    private final TrafficMeters meters;

    public FetchService(PartitionRouter partitions, CallerRights access, ReplicaThreads threads, TrafficMeters meters) {
        this.partitions = partitions;
        this.access = access;
        this.threads = threads;
        this.meters = meters;
    }

    /** Returns a fetch that leaves the batches in their files. It belongs to {@code loop}, where {@code done} runs. */
    public FetchOperation<LogSlice> newFileRegionFetch(
            FetchOperation.Request request, Loop loop, Consumer<List<FetchOperation.Outcome<LogSlice>>> done) {
        return new FetchOperation<>(request, new FetchSink.FileRegion(), loop, access, threads, meters, done);
    }

    /**
     * Starts a fetch that copies the batches. It runs on the partition's loop, which has just written them.
     *
     * @return a task for any thread that calls {@link FetchOperation#cutShort}, or empty if the fetch was refused at once
     */
    public Optional<Runnable> startCopy(
            CopyRequest asked, SendCredit credit, Reply<FetchOperation.Found<CopiedBatches>> reply) {
        Replica replica;
        try {
            replica = find(asked);
        } catch (ApiException refused) {
            reply.fail(refused);
            return Optional.empty();
        }
        var want = new FetchOperation.Want(
                asked.partition().topic(), replica::readView, asked.offset(), asked.lastEpoch(), asked.maxBytes());
        var request = new FetchOperation.Request(
                List.of(want), asked.isolation(), asked.minBytes(), asked.maxBytes(), asked.maxWaitMs(), true);
        Loop loop = replica.loop();
        var fetch = new FetchOperation<>(
                request,
                new FetchSink.Copy(credit),
                loop,
                access,
                threads,
                meters,
                outcomes -> deliver(outcomes.get(0), reply));
        loop.execute(fetch::start);
        return Optional.of(() -> loop.execute(fetch::cutShort));
    }

    private Replica find(CopyRequest asked) {
        String topic = asked.partition().topic();
        access.require(AccessOperation.READ, AccessResource.topic(topic));
        Replica replica = partitions.replica(asked.partition());
        if (asked.topicId().isPresent()
                && !asked.topicId().get().equals(replica.topicId().toString())) {
            throw new ApiException(
                    ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "Topic '%s' was deleted and created again.".formatted(topic));
        }
        return replica;
    }

    private static <T> void deliver(FetchOperation.Outcome<T> outcome, Reply<FetchOperation.Found<T>> reply) {
        if (outcome instanceof FetchOperation.Found<T> found) {
            GuardedReply.deliver(reply, found);
        } else if (outcome instanceof FetchOperation.Failed<T> failed) {
            GuardedReply.deliverFailure(reply, failed.failure());
        }
    }
}
