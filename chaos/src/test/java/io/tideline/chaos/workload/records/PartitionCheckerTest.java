package io.tideline.chaos.workload.records;

import static io.tideline.chaos.workload.records.PartitionHistory.Outcome.ACKED;
import static io.tideline.chaos.workload.records.PartitionHistory.Outcome.FAILED;
import static io.tideline.chaos.workload.records.PartitionHistory.Outcome.UNKNOWN;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.chaos.history.Verdict;
import io.tideline.client.TopicPartition;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PartitionCheckerTest {
    private static final TopicPartition PARTITION = new TopicPartition("chaos", 0);

    @TempDir
    Path directory;

    private PartitionHistory partitionHistory;

    @BeforeEach
    void ackTwoRecords() throws IOException {
        partitionHistory = PartitionHistory.create(directory, PARTITION);
        sent("p1-0-0", ACKED, 0);
        sent("p1-0-1", ACKED, 1);
    }

    @Test
    void aRecordWithAnUnknownOutcomeMayBeMissingOrLate() throws IOException {
        sent("p1-0-2", UNKNOWN, -1);
        sent("p1-0-3", UNKNOWN, -1);
        sent("p1-0-4", FAILED, -1);
        sent("p1-0-5", ACKED, 2);
        read(0, "p1-0-0");
        read(1, "p1-0-1");
        assertThat(violationsIn("p1-0-0", "p1-0-1", "p1-0-5", "p1-0-2")).isEmpty();
    }

    @Test
    void findsLostRecords() throws IOException {
        assertThat(violationsIn()).containsExactly("2 lost");
    }

    @Test
    void findsARecordLostUnderAnother() throws IOException {
        sent("p2-0-0", ACKED, 1);
        assertThat(violationsIn("p1-0-0", "p2-0-0")).containsExactly("1 lost");
    }

    @Test
    void findsARecordThatMoved() throws IOException {
        sent("p2-0-0", UNKNOWN, -1);
        assertThat(violationsIn("p1-0-0", "p2-0-0", "p1-0-1")).containsExactly("1 misplaced");
    }

    @Test
    void findsADuplicate() throws IOException {
        assertThat(violationsIn("p1-0-0", "p1-0-1", "p1-0-0")).containsExactly("1 duplicated");
    }

    @Test
    void findsRecordsOutOfOrder() throws IOException {
        sent("p1-0-2", ACKED, 3);
        sent("p1-0-3", ACKED, 2);
        assertThat(violationsIn("p1-0-0", "p1-0-1", "p1-0-3", "p1-0-2")).containsExactly("1 reordered");
    }

    @Test
    void findsRecordsThatNobodySentToThisPartition() throws IOException {
        assertThat(violationsIn("p1-0-0", "p1-0-1", "p1-0-2", "p1-1-0", "noise"))
                .containsExactly("3 never-sent");
    }

    @Test
    void findsAFailedRecordThatWasStored() throws IOException {
        sent("p1-0-2", FAILED, -1);
        assertThat(violationsIn("p1-0-0", "p1-0-1", "p1-0-2")).containsExactly("1 failed-but-stored");
    }

    @Test
    void findsReadsOfWhatWasLaterReplacedOrCut() throws IOException {
        sent("p2-0-0", UNKNOWN, -1);
        sent("p2-0-1", UNKNOWN, -1);
        read(0, "p1-0-0");
        read(1, "p2-0-0");
        read(2, "p2-0-1");
        assertThat(violationsIn("p1-0-0", "p1-0-1")).containsExactly("2 read-then-cut");
    }

    @Test
    void findsAConsumerThatSkipsOrRepeats() throws IOException {
        read(1, "p1-0-1");
        read(1, "p1-0-1");
        assertThat(violationsIn("p1-0-0", "p1-0-1")).containsExactly("2 misread");
    }

    private void sent(String id, PartitionHistory.Outcome outcome, long offset) {
        partitionHistory.add(new PartitionHistory.Send(RecordId.parse(id).orElseThrow(), outcome, offset, 0, 0));
    }

    private void read(long offset, String id) {
        partitionHistory.add(new PartitionHistory.Read(1, offset, RecordId.parse(id), 0));
    }

    private List<String> violationsIn(String... log) throws IOException {
        var verdict = new Verdict();
        new PartitionChecker(PARTITION, partitionHistory, verdict)
                .run(
                        visitor -> {
                            for (int offset = 0; offset < log.length; offset++) {
                                visitor.visit(offset, RecordId.parse(log[offset]));
                            }
                        },
                        directory.resolve("scratch"));
        return verdict.failures().stream()
                .map(finding -> finding.count() + " " + finding.check().name())
                .toList();
    }
}
