package io.tideline.chaos.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.OptionalInt;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class AuditTest {
    private final Load load = new Load(100, true, OptionalInt.empty(), Duration.ofSeconds(1), 1_000);
    private final Payloads payloads = new Payloads(load);
    private final Audit audit = new Audit(load, 2, sequence -> {});

    @Test
    void acceptsPartitionsInAnyInterleaving() {
        read(1, 1, 3);
        read(0, 0, 2);
        audit.requireExactly(4);
        assertThat(audit.count()).isEqualTo(4);
    }

    @Test
    void catchesLoss() {
        read(0, 0, 2);
        assertThatThrownBy(() -> audit.requireExactly(3))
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
        assertThatThrownBy(() -> audit.requireExactly(1)).hasMessageContaining("only 1 written");
    }

    @Test
    void catchesAChangeToAnyByte() {
        for (int i = 0; i < load.valueBytes(); i++) {
            byte[] damaged = payloads.value(5).clone();
            damaged[i] ^= 1;
            assertThatThrownBy(() -> audit.accept(0, payloads.key(5), damaged)).hasMessageContaining("never written");
        }
    }

    @Test
    void holdsEachWriterToItsOwnOrderAndCount() {
        var shared =
                new Audit(new Load(100, true, OptionalInt.empty(), Duration.ofSeconds(1), 1_000, 2), 1, sequence -> {});
        LongConsumer read = sequence -> shared.accept(0, payloads.key(sequence), payloads.value(sequence));
        LongStream.of(1, 3, 0, 5).forEach(read);

        shared.requireExactly(1, 3);
        assertThatThrownBy(() -> shared.requireExactly(2, 2))
                .hasMessageContaining("record 2 was acknowledged but is missing");
        assertThatThrownBy(() -> LongStream.of(4, 2).forEach(read))
                .hasMessageContaining("record 2 comes after record 4");
    }

    private void read(int partition, long... sequences) {
        for (long sequence : sequences) {
            audit.accept(partition, payloads.key(sequence), payloads.value(sequence));
        }
    }
}
