package io.tideline.chaos.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.chaos.history.RecordChecker;
import java.time.Duration;
import java.util.OptionalInt;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class RecordCheckerTest {
    private final Load load = new Load(100, true, OptionalInt.empty(), Duration.ofSeconds(1), 1_000);
    private final Payloads payloads = new Payloads(load);
    private final RecordChecker checker = new RecordChecker(2, 1);
    private final Driver.Sink sink = payloads.checkedBy(checker, sequence -> {});

    @Test
    void acceptsPartitionsInAnyInterleaving() {
        read(1, 1, 3);
        read(0, 0, 2);
        checker.requireExactly(4);
        assertThat(checker.count()).isEqualTo(4);
    }

    @Test
    void catchesLoss() {
        read(0, 0, 2);
        assertThatThrownBy(() -> checker.requireExactly(3))
                .hasMessageContaining("record 1 was acknowledged but is missing");
    }

    @Test
    void catchesADuplicateEvenInAnotherPartition() {
        read(0, 0);
        assertThatThrownBy(() -> read(1, 0)).hasMessageContaining("read twice");
    }

    @Test
    void catchesReordering() {
        assertThatThrownBy(() -> read(0, 1, 0)).hasMessageContaining("record 0 comes after record 1");
    }

    @Test
    void catchesARecordThatWasNeverSent() {
        read(0, 0, 1);
        assertThatThrownBy(() -> checker.requireExactly(1)).hasMessageContaining("only 1 written");
    }

    @Test
    void catchesAChangeToAnyByte() {
        for (int i = 0; i < load.valueBytes(); i++) {
            byte[] damaged = payloads.value(5).clone();
            damaged[i] ^= 1;
            assertThatThrownBy(() -> sink.accept(0, payloads.key(5), damaged)).hasMessageContaining("never written");
        }
    }

    @Test
    void holdsEachWriterToItsOwnOrderAndCount() {
        var shared = new RecordChecker(1, 2);
        LongConsumer read = sequence -> shared.require(0, sequence);
        LongStream.of(1, 3, 0, 5).forEach(read);

        shared.requireExactly(1, 3);
        assertThatThrownBy(() -> shared.requireExactly(2, 2))
                .hasMessageContaining("record 2 was acknowledged but is missing");
        assertThatThrownBy(() -> LongStream.of(4, 2).forEach(read))
                .hasMessageContaining("record 2 comes after record 4");
    }

    private void read(int partition, long... sequences) {
        for (long sequence : sequences) {
            sink.accept(partition, payloads.key(sequence), payloads.value(sequence));
        }
    }
}
