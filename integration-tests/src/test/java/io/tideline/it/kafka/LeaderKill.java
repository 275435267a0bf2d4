package io.tideline.it.kafka;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.client.Producer;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** The ordeal of every client: a writer for each codec fills one partition, whose leader gets {@code kill -9}. */
final class LeaderKill {
    static final List<String> ALL_CODECS = List.of("none", "gzip", "snappy", "lz4", "zstd");
    static final int NOTES_PER_WRITER = 900;

    private static final int NOTES_PER_ROUND = NOTES_PER_WRITER / 3;

    interface Writers {
        /** Does not wait for acks. */
        void send(String codec, List<Note> notes) throws IOException;
    }

    private final TestTopic topic;
    private final List<String> codecs;
    private final UnaryOperator<Note> asTheClientCanWrite;

    LeaderKill(TestTopic topic) {
        this(topic, ALL_CODECS, note -> note);
    }

    LeaderKill(TestTopic topic, List<String> codecs, UnaryOperator<Note> asTheClientCanWrite) {
        this.topic = topic;
        this.codecs = codecs;
        this.asTheClientCanWrite = asTheClientCanWrite;
    }

    /** Writes a batch in each codec through Tideline's own client, and returns how many records that made. */
    int writeOverGrpc() {
        for (String codec : ALL_CODECS) {
            try (Producer producer = topic.cluster().producer(Map.of("compression.type", codec))) {
                TestTopic.sendAll(
                        producer, Note.numbered("grpc " + codec, 0, 10).stream().map(note -> note.forGrpc(topic)));
            }
        }
        return 10 * ALL_CODECS.size();
    }

    /** One round is under way before the kill, one is sent as it strikes, and one after it. */
    void run(Writers writers) throws IOException, InterruptedException {
        int leader = topic.leaderOf(0);
        sendRound(writers, 0);
        Eventually.check(() -> assertThat(
                        Note.readOverGrpc(topic).stream().map(Note::writer).collect(toSet()))
                .containsAll(codecs));
        sendRound(writers, 1);
        topic.cluster().kill(leader);
        sendRound(writers, 2);
    }

    /** Each writer's records are all there, once, in order, and are stored in the codec that it chose. */
    void verify(List<Note> read) throws IOException {
        for (String codec : codecs) {
            assertThat(read.stream().filter(note -> note.writer().equals(codec)))
                    .as("what was written with %s", codec)
                    .containsExactlyElementsOf(notes(codec, 0, NOTES_PER_WRITER));
        }
        Set<String> storedInOwnCodec = new HashSet<>();
        byte[] stored = topic.batchesOn(topic.leaderOf(0), 0);
        for (var batch : MemoryRecords.readableRecords(ByteBuffer.wrap(stored)).batches()) {
            String writer = Note.text(batch.iterator().next().headers()[0].value());
            if (writer.equals(batch.compressionType().name)) {
                storedInOwnCodec.add(writer);
            }
        }
        assertThat(storedInOwnCodec).containsAll(codecs);
    }

    private List<Note> notes(String codec, int from, int to) {
        return Note.numbered(codec, from, to).stream().map(asTheClientCanWrite).toList();
    }

    private void sendRound(Writers writers, int round) throws IOException {
        for (String codec : codecs) {
            writers.send(codec, notes(codec, round * NOTES_PER_ROUND, (round + 1) * NOTES_PER_ROUND));
        }
    }
}
