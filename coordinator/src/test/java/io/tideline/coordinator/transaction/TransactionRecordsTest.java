package io.tideline.coordinator.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.model.PartitionName;
import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class TransactionRecordsTest {
    private static final Pattern RECORD = Pattern.compile("\"key\":\"([^\"]+)\",\"value\":\"([^\"]+)\"");

    @Test
    void readsWhatKafkaWrote() throws IOException {
        String json = Files.readString(Prerequisites.shared("kafka-logs/expected/__transaction_state-0.jsonl"));

        List<TransactionMetadata> log = RECORD.matcher(json)
                .results()
                .map(record -> TransactionRecords.decode(
                        TransactionRecords.idIn(bytes(record.group(1))), bytes(record.group(2))))
                .toList();

        assertThat(log).extracting(TransactionMetadata::state).contains(TransactionState.values());
        TransactionMetadata decided = log.get(4);
        assertThat(List.of(decided.id(), decided.epochs().current(), decided.state(), decided.protocol()))
                .containsExactly("tx-a", new ProducerEpoch(5, 1), TransactionState.COMMITTING, TransactionVersion.V2);
        assertThat(decided.partitions()).containsExactly(new PartitionName("txn", 0));
        assertThat(log)
                .allSatisfy(transaction -> assertThat(TransactionRecords.decode(
                                transaction.id(), ByteBuffer.wrap(TransactionRecords.encode(transaction))))
                        .isEqualTo(transaction));
    }

    private static ByteBuffer bytes(String base64) {
        return ByteBuffer.wrap(Base64.getDecoder().decode(base64));
    }
}
