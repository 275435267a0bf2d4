package io.tideline.client.fake;

import com.google.protobuf.ByteString;
import io.tideline.record.BatchView;
import io.tideline.testing.TestBatches;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A partition that all the fake brokers share, as if replication took no time. Guarded by the cluster's lock. */
public final class FakePartition {
    private final FakeCluster cluster;
    private final SequenceRules sequences = new SequenceRules();
    final List<ByteBuffer> batches = new ArrayList<>();
    int leader;
    int leaderEpoch;
    long startOffset;
    long endOffset;

    FakePartition(FakeCluster cluster, int leader) {
        this.cluster = cluster;
        this.leader = leader;
    }

    long produce(ByteBuffer bytes) {
        BatchView batch = BatchView.of(bytes);
        long offset = batch.hasProducer()
                ? sequences.admit(
                        batch.producerId(), batch.producerEpoch(), batch.baseSequence(), batch.recordCount(), endOffset)
                : endOffset;
        if (offset == endOffset) {
            put(offset, bytes);
        }
        return offset;
    }

    /** Appends one batch. */
    public void append(String... values) {
        synchronized (cluster) {
            put(endOffset, TestBatches.of(values));
        }
    }

    /** Stores the batch unchecked, at an offset that may leave a gap. */
    public void put(long offset, ByteBuffer batch) {
        synchronized (cluster) {
            BatchView.of(batch).stamp(offset, leaderEpoch);
            batches.add(batch);
            endOffset = BatchView.of(batch).endOffset();
            cluster.answerFetches();
        }
    }

    ByteString read(long offset, int maxBytes) {
        ByteString read = ByteString.EMPTY;
        for (ByteBuffer batch : batches) {
            if (BatchView.of(batch).endOffset() > offset) {
                if (!read.isEmpty() && read.size() + batch.remaining() > maxBytes) {
                    break;
                }
                read = read.concat(ByteString.copyFrom(batch.duplicate()));
            }
        }
        return read;
    }

    /** Elects {@code brokerId} under a new epoch. */
    public void moveTo(int brokerId) {
        synchronized (cluster) {
            leader = brokerId;
            leaderEpoch++;
            cluster.answerFetches();
        }
    }

    /** As an unclean election does. */
    public void loseFrom(long offset) {
        synchronized (cluster) {
            batches.removeIf(batch -> BatchView.of(batch).baseOffset() >= offset);
            endOffset = offset;
            leaderEpoch++;
        }
    }

    /** As an unclean election of the first leader does, whose log went on with a batch that no other replica got. */
    public void fallBackToEpochZero(long offset, String... tail) {
        synchronized (cluster) {
            loseFrom(offset);
            ByteBuffer batch = TestBatches.of(tail);
            BatchView.of(batch).stamp(offset, 0);
            batches.add(batch);
            endOffset = BatchView.of(batch).endOffset();
            cluster.answerFetches();
        }
    }

    int latestEpochUpTo(int epoch) {
        return batches().stream()
                .mapToInt(BatchView::leaderEpoch)
                .filter(known -> known <= epoch)
                .max()
                .orElse(epoch);
    }

    long endOfEpoch(int epoch) {
        return batches().stream()
                .filter(batch -> batch.leaderEpoch() > epoch)
                .mapToLong(BatchView::baseOffset)
                .findFirst()
                .orElse(endOffset);
    }

    public void trimTo(long offset) {
        synchronized (cluster) {
            startOffset = offset;
            batches.removeIf(batch -> BatchView.of(batch).endOffset() <= offset);
        }
    }

    public List<BatchView> batches() {
        synchronized (cluster) {
            return batches.stream().map(BatchView::of).toList();
        }
    }

    public List<String> values() {
        return batches().stream()
                .flatMap(batch -> TestBatches.values(batch.bytes()).stream())
                .toList();
    }
}
