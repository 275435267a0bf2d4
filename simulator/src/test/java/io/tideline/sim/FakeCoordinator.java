package io.tideline.sim;

import io.netty.buffer.Unpooled;
import io.tideline.internal.ConfirmResponse;
import io.tideline.log.producer.TransactionEnd;
import io.tideline.log.write.AppendInfo;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.replication.Acks;
import io.tideline.server.produce.ProducePipeline;
import io.tideline.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Queue;

/** A fake transaction coordinator, with which a test decides when and how a partition's verification is answered. */
final class FakeCoordinator {
    private static final long TIMEOUT_MS = 10_000;

    private final SimCluster cluster;
    private final Queue<Reply<ConfirmResponse>> questions = new ArrayDeque<>();
    private boolean holding;
    private int asked;

    /** @param home must lead none of the test's partitions, whose verifications then have to cross the network */
    FakeCoordinator(SimCluster cluster, SimBroker home) {
        this.cluster = cluster;
        cluster.createPartition("__transaction_state", Map.of(), home);
        cluster.network().divertConfirmations(reply -> {
            asked++;
            if (holding) {
                questions.add(reply);
            } else {
                reply.ok(ConfirmResponse.getDefaultInstance());
            }
        });
    }

    /** From now on each verification waits for {@link #confirm} or {@link #refuse}. */
    void holdAnswers() {
        holding = true;
    }

    int timesAsked() {
        return asked;
    }

    void awaitQuestion() {
        cluster.runUntil(() -> !questions.isEmpty());
    }

    void confirm() {
        awaitQuestion();
        questions.remove().ok(ConfirmResponse.getDefaultInstance());
    }

    void refuse(ErrorCode code) {
        awaitQuestion();
        questions.remove().fail(new ApiException(code, "The coordinator says no."));
    }

    /** Sends a batch as a client of transaction version 2 does (KIP-890). */
    Outcome<AppendInfo> send(SimPartition partition, ByteBuffer batch) {
        return send(partition, batch, true);
    }

    /** Sends a batch as an older client does, which adds partitions itself and keeps its epoch. */
    Outcome<AppendInfo> sendAsOldClient(SimPartition partition, ByteBuffer batch) {
        return send(partition, batch, false);
    }

    Outcome<TransactionEnd> end(SimPartition partition, TransactionEnd end, long serial) {
        Outcome<TransactionEnd> outcome = new Outcome<>();
        partition
                .leader()
                .core()
                .partitions()
                .withLeader(
                        partition.name(),
                        outcome,
                        leader -> leader.transactions().end(end, OptionalLong.of(serial), TIMEOUT_MS, outcome));
        return outcome;
    }

    /** Ends what the producer wrote in this epoch, and waits for the marker. */
    void finish(SimPartition partition, long producerId, int epoch, boolean commit) {
        cluster.resultOf(end(partition, new TransactionEnd(producerId, (short) (epoch + 1), 0, commit, true), 0));
    }

    private static Outcome<AppendInfo> send(SimPartition partition, ByteBuffer batch, boolean addsPartitions) {
        var write = new ProducePipeline.Write(
                partition.name(),
                Unpooled.wrappedBuffer(batch),
                Acks.ALL,
                TIMEOUT_MS,
                new ProducePipeline.Transaction("payments", addsPartitions));
        return Outcome.of(reply -> partition.leader().produce(write, reply));
    }
}
