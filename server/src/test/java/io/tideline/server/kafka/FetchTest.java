package io.tideline.server.kafka;

import static io.tideline.server.kafka.Requests.partitions;
import static io.tideline.server.kafka.Requests.readAt;
import static io.tideline.server.kafka.Requests.values;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.message.DeleteRecordsResponseData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.ForgottenTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

class FetchTest extends OneBroker {
    private static final int FOREVER_MS = 500_000;
    private static final String LARGE = "x".repeat(50_000);

    @Override
    Map<String, String> settings() {
        return Map.of("max.incremental.fetch.session.cache.slots", "1");
    }

    // K3
    @Test
    void emptyAndFailedPartitionsHaveEmptyRecordsInEveryVersion() {
        for (int version = 4; version <= 18; version++) {
            List<PartitionData> partitions = wire.fetch(
                    topic.fetch(readAt(0, 0), readAt(1, 5), readAt(2, 0)).setMaxWaitMs(FOREVER_MS), version);

            assertThat(partitions)
                    .extracting(partition -> Errors.forCode(partition.errorCode()))
                    .containsExactly(Errors.NONE, Errors.OFFSET_OUT_OF_RANGE, Errors.UNKNOWN_TOPIC_OR_PARTITION);
            assertThat(partitions)
                    .allSatisfy(partition ->
                            assertThat(partition.records().sizeInBytes()).isZero());
        }
    }

    // K3
    @Test
    void onlyTheFirstBatchOfAnAnswerMayExceedTheLimits() {
        write(0, "a" + LARGE, "b" + LARGE);
        write(1, "c" + LARGE);

        assertThat(initials(topic.fetch(readAt(0, 0), readAt(1, 0)).setMaxBytes(10)))
                .isEqualTo("a");
        assertThat(initials(topic.fetch(readAt(0, 2), readAt(1, 0).setPartitionMaxBytes(0))))
                .isEqualTo("c");
        assertThat(initials(topic.fetch(readAt(0, 0).setPartitionMaxBytes(60_000), readAt(1, 0))))
                .isEqualTo("ac");
        assertThat(initials(topic.fetch(readAt(0, 0), readAt(1, 0).setPartitionMaxBytes(10))))
                .isEqualTo("ab");
        assertThat(initials(topic.fetch(readAt(0, 0), readAt(1, 0)).setMaxBytes(120_000)))
                .isEqualTo("ab");
    }

    @Test
    void parkedFetchAnswersOnceMinBytesAreCommittedAcrossItsPartitions() {
        wire.send(topic.fetch(readAt(0, 0), readAt(1, 0)).setMinBytes(90_000).setMaxWaitMs(FOREVER_MS), 18);

        write(0, "a" + LARGE);
        write(1, "b" + LARGE);

        assertThat(values(wire.<FetchResponseData>receive())).containsExactly("a" + LARGE, "b" + LARGE);
    }

    @Test
    void fetchAnswersWithWhatThereIsWhenItsTimeIsUp() {
        write(0, "little");

        assertThat(initials(topic.fetch(readAt(0, 0)).setMinBytes(90_000).setMaxWaitMs(20)))
                .isEqualTo("l");
    }

    @Test
    void closingConsumersEmptyFetchIsAnsweredAtOnce() {
        assertThat(initials(new FetchRequestData().setMinBytes(1).setMaxWaitMs(FOREVER_MS)))
                .isEmpty();
    }

    @Test
    void sessionLeavesOutQuietPartitionsAndGivesBusyOnesTurns() {
        write(0, "a" + LARGE, "b" + LARGE);
        write(1, "c" + LARGE);
        int session = openSession(wire, topic.fetch(readAt(0, 0), readAt(1, 0)).setMaxBytes(1));

        assertThat(initials(inSession(session, 1, topic.fetch(readAt(0, 1)).setMaxBytes(1))))
                .isEqualTo("c");
        assertThat(initials(inSession(session, 2, topic.fetch(readAt(1, 1)).setMaxBytes(1))))
                .isEqualTo("b");
        assertThat(wire.fetch(inSession(session, 3, topic.fetch(readAt(0, 2))), 18))
                .isEmpty();

        write(0, "d");
        write(1, "e");
        var forget = new ForgottenTopic().setTopicId(topic.id()).setPartitions(List.of(0));
        assertThat(initials(inSession(session, 4, topic.fetch().setForgottenTopicsData(List.of(forget)))))
                .isEqualTo("e");
    }

    @Test
    void requestThatDoesNotContinueTheSessionIsRefused() {
        int session = openSession(wire, topic.fetch(readAt(0, 0)));

        assertThat(errorOf(inSession(session, 2, topic.fetch()), 18)).isEqualTo(Errors.INVALID_FETCH_SESSION_EPOCH);
        assertThat(errorOf(inSession(session - 1, 1, topic.fetch()), 18)).isEqualTo(Errors.FETCH_SESSION_ID_NOT_FOUND);
        assertThat(errorOf(inSession(session, 1, topic.fetch()), 12)).isEqualTo(Errors.FETCH_SESSION_TOPIC_ID_ERROR);
    }

    @Test
    void consumerIsServedWithoutASessionUntilAClosedConnectionFreesItsSlot() {
        write(0, "a");
        try (Wire other = cluster.connect(1)) {
            openSession(other, topic.fetch(readAt(0, 0)));

            FetchResponseData response = wire.call(topic.fetch(readAt(0, 0)).setSessionEpoch(0), 18);

            assertThat(response.sessionId()).isZero();
            assertThat(values(response)).containsExactly("a");
        }
        assertThat(openSession(wire, topic.fetch(readAt(0, 0)))).isPositive();
    }

    @Test
    void coldRecordsAreServedAfterARestart() throws IOException {
        write(0, "a" + LARGE, "b");
        write(1, "c");
        cluster.stop(1);
        cluster.start(1);
        cluster.awaitTopic(topic.topic());
        wire.close();
        wire = cluster.connect(1);

        assertThat(initials(topic.fetch(readAt(0, 0), readAt(1, 0)))).isEqualTo("abc");
    }

    @Test
    void offsetsAreListedByNameAndByTimeAndFollowATrim() {
        write(0, "a", "b", "c");
        DeleteRecordsResponseData trimmed = wire.call(topic.deleteRecords(1), 2);

        assertThat(trimmed.topics().find(topic.topic()).partitions().find(0).lowWatermark())
                .isEqualTo(1);
        assertThat(Stream.of(-1L, -2L, -3L, -4L, -5L, 0L, Long.MAX_VALUE)
                        .map(time -> listed(time, 11).offset()))
                .containsExactly(3L, 1L, 1L, 1L, -1L, 1L, -1L);
        assertThat(listed(-3, 6).errorCode()).isEqualTo(Errors.UNSUPPORTED_VERSION.code());
    }

    private ListOffsetsPartitionResponse listed(long timestamp, int version) {
        return wire.<ListOffsetsResponseData>call(topic.listOffsets(timestamp), version)
                .topics()
                .get(0)
                .partitions()
                .get(0);
    }

    /** The one slot may still be held by an earlier test's connection. */
    private static int openSession(Wire wire, FetchRequestData request) {
        AtomicInteger session = new AtomicInteger();
        TestCluster.until(() -> session.addAndGet(wire.<FetchResponseData>call(request.setSessionEpoch(0), 18)
                        .sessionId())
                != 0);
        return session.get();
    }

    private Errors errorOf(FetchRequestData request, int version) {
        return Errors.forCode(wire.<FetchResponseData>call(request, version).errorCode());
    }

    /** A batch for each value. */
    private void write(int partition, String... values) {
        try (Wire producer = cluster.connect(1)) {
            for (String value : values) {
                producer.call(topic.produce(partition, value), 13);
            }
        }
    }

    private String initials(FetchRequestData request) {
        return wire.values(request, 18).stream()
                .map(value -> value.substring(0, 1))
                .collect(Collectors.joining());
    }

    private static FetchRequestData inSession(int session, int epoch, FetchRequestData request) {
        return request.setSessionId(session).setSessionEpoch(epoch);
    }
}
