package io.tideline.chaos.workload.records;

import io.tideline.chaos.workload.HistoryFile;
import io.tideline.client.TopicPartition;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Consumer;

/** The sends and reads of one partition, as the clients saw them, in two files. */
final class PartitionHistory implements Closeable {
    enum Outcome {
        ACKED,
        /** The producer reported that the record is not stored and never will be. */
        FAILED,
        UNKNOWN
    }

    /** @param offset meaningful only if it was acked */
    record Send(RecordId id, Outcome outcome, long offset, long sentMs, long answeredMs) {}

    /** @param id empty if the value is not one of ours */
    record Read(int consumer, long offset, Optional<RecordId> id, long atMs) {}

    private final HistoryFile sends;
    private final HistoryFile reads;

    private PartitionHistory(HistoryFile sends, HistoryFile reads) {
        this.sends = sends;
        this.reads = reads;
    }

    static PartitionHistory create(Path directory, TopicPartition partition) throws IOException {
        return new PartitionHistory(
                HistoryFile.create(
                        directory.resolve(partition + ".sends.csv"), "record,outcome,offset,sent_ms,answered_ms"),
                HistoryFile.create(directory.resolve(partition + ".reads.csv"), "consumer,offset,record,read_ms"));
    }

    void add(Send send) {
        sends.append(send.id(), send.outcome(), send.offset(), send.sentMs(), send.answeredMs());
    }

    void add(Read read) {
        reads.append(
                read.consumer(),
                read.offset(),
                read.id().map(RecordId::toString).orElse("?"),
                read.atMs());
    }

    void forEachSend(Consumer<Send> visitor) throws IOException {
        sends.forEachRow(row -> visitor.accept(new Send(
                RecordId.parse(row.get(0)).orElseThrow(),
                Outcome.valueOf(row.get(1)),
                Long.parseLong(row.get(2)),
                Long.parseLong(row.get(3)),
                Long.parseLong(row.get(4)))));
    }

    void forEachRead(Consumer<Read> visitor) throws IOException {
        reads.forEachRow(row -> visitor.accept(new Read(
                Integer.parseInt(row.get(0)),
                Long.parseLong(row.get(1)),
                RecordId.parse(row.get(2)),
                Long.parseLong(row.get(3)))));
    }

    @Override
    public void close() throws IOException {
        try (reads) {
            sends.close();
        }
    }
}
