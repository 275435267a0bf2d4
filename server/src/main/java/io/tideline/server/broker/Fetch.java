package io.tideline.server.broker;

import io.netty.buffer.ByteBuf;
import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.access.Resource;
import io.tideline.log.format.AbortEntry;
import io.tideline.model.Failure;
import io.tideline.model.PartitionName;
import io.tideline.replication.Batches;
import io.tideline.replication.Isolation;
import io.tideline.replication.Reads;
import io.tideline.replication.Replica;
import io.tideline.replication.loop.Loop;
import io.tideline.replication.loop.Reply;
import io.tideline.replication.loop.Room;
import io.tideline.server.access.Access;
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
            Isolation isolation,
            int maxBytes,
            long maxWaitMs,
            Room room,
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

    private final Partitions partitions;
    private final Access access;
    private final TrafficMeters meters;
    private final Request request;
    // Set by start, on the caller's thread. Everything below belongs to that replica's loop.
    private @Nullable Replica target;
    private Stage stage = Stage.NEW;
    private Loop.@Nullable Timer parked;
    private boolean answered;

    Fetch(Partitions partitions, Access access, TrafficMeters meters, Request request) {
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
                throw new Failure(
                        ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
                        "Topic '%s' was deleted and created again."
                                .formatted(request.partition().topic()));
            }
            target = replica;
            replica.loop().execute(() -> proceed(replica));
            return true;
        } catch (Failure failure) {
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
            Reads reads = replica.leader().reads();
            if (!checkInRange(reads)) {
                return;
            }
            if (request.offset() < reads.visibleEnd(request.isolation()) && stage != Stage.CUT_SHORT) {
                read(replica, reads);
            } else if (stage == Stage.NEW && request.maxWaitMs() > 0) {
                stage = Stage.PARKED;
                parked = reads.awaitRecord(
                        request.offset(), request.isolation(), request.maxWaitMs(), () -> proceed(replica));
            } else {
                answer(reads, Batches.none(request.offset()));
            }
        } catch (Failure failure) {
            fail(failure);
        }
    }

    /** @return false if the offset is out of range, in which case the refusal is on its way */
    private boolean checkInRange(Reads reads) {
        try {
            request.lastEpoch().ifPresent(epoch -> reads.checkContinues(request.offset(), epoch));
            reads.checkInRange(request.offset());
            return true;
        } catch (Failure outOfRange) {
            answered = true;
            reads.refuse(request.offset(), outOfRange, this::fail);
            return false;
        }
    }

    /** Again after every wait, during which it may have been withdrawn. */
    private void requireRight() {
        access.require(Operation.READ, Resource.topic(request.partition().topic()));
    }

    private void read(Replica replica, Reads reads) {
        Room room = request.room();
        if (!room.reserve(request.maxBytes(), () -> replica.loop().execute(() -> proceed(replica)))) {
            return;
        }
        stage = Stage.READING;
        reads.copy(
                request.offset(),
                request.maxBytes(),
                request.isolation(),
                Reply.of(
                        batches -> {
                            room.unreserve(request.maxBytes());
                            answer(reads, batches);
                        },
                        failure -> {
                            room.unreserve(request.maxBytes());
                            fail(failure);
                        }));
    }

    private void answer(Reads reads, Batches batches) {
        answered = true;
        meters.fetchedBytes().increment(batches.bytes().readableBytes());
        GuardedReply.deliver(
                request.reply(),
                new Result(
                        batches.bytes(),
                        batches.aborted(),
                        reads.startOffset(),
                        reads.highWatermark(),
                        reads.lastStableOffset()));
    }

    private void fail(Failure failure) {
        answered = true;
        GuardedReply.deliverFailure(request.reply(), failure);
    }
}
