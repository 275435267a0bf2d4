package io.tideline.server.fetch;

import io.netty.buffer.ByteBuf;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.log.format.AbortEntry;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.loop.SendCredit;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.replication.CopiedBatches;
import io.tideline.replication.IsolationLevel;
import io.tideline.replication.LeaderReader;
import io.tideline.replication.Replica;
import io.tideline.server.access.CallerRights;
import io.tideline.server.routing.GuardedReply;
import io.tideline.server.routing.PartitionRouter;
import io.tideline.server.routing.TrafficMeters;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A consumer's read of one partition. It parks on the partition until there is data, and on the stream until there is room. */
public final class Fetch {
    /**
     * @param topicId as text. If present, the topic must be that one and not a later one of its name.
     * @param lastEpoch the leader epoch of the batch that the consumer read last
     */
    public record Request(
            PartitionName partition,
            Optional<String> topicId,
            long offset,
            OptionalInt lastEpoch,
            IsolationLevel isolation,
            int maxBytes,
            long maxWaitMs,
            SendCredit credit,
            Reply<Result> reply) {}

    /** @param batches the receiver releases them */
    public record Result(
            ByteBuf batches, List<AbortEntry> aborted, long startOffset, long highWatermark, long lastStableOffset) {}

    private enum Stage {
        NEW,
        PARKED,
        READING,
        CUT_SHORT
    }

    private final PartitionRouter partitions;
    private final CallerRights access;
    private final TrafficMeters meters;
    private final Request request;
    // Set by start, on the caller's thread. Everything below belongs to that replica's loop.
    private @Nullable Replica target;
    private Stage stage = Stage.NEW;
    private Loop.@Nullable Timer parked;
    private boolean answered;

    public Fetch(PartitionRouter partitions, CallerRights access, TrafficMeters meters, Request request) {
        this.access = access;
        this.partitions = partitions;
        this.meters = meters;
        this.request = request;
    }

    /** @return false if it has been refused already */
    public boolean start() {
        try {
            requireRight();
            Replica replica = partitions.replica(request.partition());
            if (request.topicId().isPresent()
                    && !request.topicId().get().equals(replica.topicId().toString())) {
                throw new ApiException(
                        ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
                        "Topic '%s' was deleted and created again."
                                .formatted(request.partition().topic()));
            }
            target = replica;
            replica.loop().execute(() -> proceed(replica));
            return true;
        } catch (ApiException failure) {
            request.reply().fail(failure);
            return false;
        }
    }

    /** Makes it answer with no data, unless it is reading or has answered. From the thread that started it. */
    public void cutShort() {
        Replica replica = target;
        if (replica != null) {
            replica.loop().execute(() -> {
                if (parked != null) {
                    parked.cancel();
                }
                if (stage != Stage.READING) {
                    stage = Stage.CUT_SHORT;
                    proceed(replica);
                }
            });
        }
    }

    private void proceed(Replica replica) {
        if (answered) {
            return;
        }
        try {
            requireRight();
            LeaderReader reader = replica.leader().reads();
            if (!checkInRange(reader)) {
                return;
            }
            if (request.offset() < reader.visibleEnd(request.isolation()) && stage != Stage.CUT_SHORT) {
                read(replica, reader);
            } else if (stage == Stage.NEW && request.maxWaitMs() > 0) {
                stage = Stage.PARKED;
                parked = reader.awaitRecord(
                        request.offset(), request.isolation(), request.maxWaitMs(), () -> proceed(replica));
            } else {
                answer(reader, CopiedBatches.none(request.offset()));
            }
        } catch (ApiException failure) {
            fail(failure);
        }
    }

    /** @return false if the offset is out of range, in which case the refusal is on its way */
    private boolean checkInRange(LeaderReader reader) {
        try {
            request.lastEpoch().ifPresent(epoch -> reader.checkContinues(request.offset(), epoch));
            reader.checkInRange(request.offset());
            return true;
        } catch (ApiException outOfRange) {
            answered = true;
            reader.refuse(request.offset(), outOfRange, this::fail);
            return false;
        }
    }

    /** Again after every wait, during which it may have been withdrawn. */
    private void requireRight() {
        access.require(
                AccessOperation.READ, AccessResource.topic(request.partition().topic()));
    }

    private void read(Replica replica, LeaderReader reader) {
        SendCredit credit = request.credit();
        if (!credit.reserve(request.maxBytes(), () -> replica.loop().execute(() -> proceed(replica)))) {
            return;
        }
        stage = Stage.READING;
        reader.copy(
                request.offset(),
                request.maxBytes(),
                request.isolation(),
                Reply.of(
                        batches -> {
                            credit.unreserve(request.maxBytes());
                            answer(reader, batches);
                        },
                        failure -> {
                            credit.unreserve(request.maxBytes());
                            fail(failure);
                        }));
    }

    private void answer(LeaderReader reader, CopiedBatches batches) {
        answered = true;
        meters.fetchedBytes().increment(batches.bytes().readableBytes());
        GuardedReply.deliver(
                request.reply(),
                new Result(
                        batches.bytes(),
                        batches.aborted(),
                        reader.startOffset(),
                        reader.highWatermark(),
                        reader.lastStableOffset()));
    }

    private void fail(ApiException failure) {
        answered = true;
        GuardedReply.deliverFailure(request.reply(), failure);
    }
}
