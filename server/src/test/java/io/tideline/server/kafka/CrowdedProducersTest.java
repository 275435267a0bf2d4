package io.tideline.server.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.grpc.ManagedChannel;
import io.tideline.v1.Acks;
import io.tideline.v1.ProduceEntry;
import io.tideline.v1.ProduceRequest;
import io.tideline.v1.ProduceResponse;
import io.tideline.v1.ProduceResult;
import io.tideline.v1.RecordsGrpc;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Fast producers on both listeners send many times the memory for requests at once, and are only slowed. */
class CrowdedProducersTest extends OneBroker {
    private static final int CONNECTIONS_PER_LISTENER = 16;
    private static final int STREAMS_PER_CONNECTION = 3;
    private static final int BATCHES = 3;

    @Override
    Map<String, String> settings() {
        return Map.of("queued.max.request.bytes", "" + (2 << 20));
    }

    /** The smaller batch fits a grant, and the larger one must exceed the share. */
    @ParameterizedTest
    @ValueSource(ints = {300_000, 900_000})
    void noneIsDisconnectedAndEveryBatchIsStoredOnce(int bytes) throws Exception {
        byte[] value = new byte[bytes];
        new Random(1).nextBytes(value);
        ByteBuffer batch = MemoryRecords.withRecords(Compression.gzip().build(), new SimpleRecord(value))
                .buffer();
        List<Future<List<Long>>> producers = new ArrayList<>();
        List<Long> offsets = new ArrayList<>();
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            for (int i = 0; i < CONNECTIONS_PER_LISTENER; i++) {
                producers.add(threads.submit(() -> produceOverKafka(batch)));
                ManagedChannel channel = connectGrpc(cluster);
                for (int stream = 0; stream <= i % STREAMS_PER_CONNECTION; stream++) {
                    producers.add(threads.submit(() -> produceOverGrpc(channel, batch)));
                }
            }
            for (Future<List<Long>> producer : producers) {
                assertThat(wire.errorOf(topic.produce(1, "small"), 9)).isEqualTo(Errors.NONE);
                offsets.addAll(producer.get(60, TimeUnit.SECONDS));
            }
        } finally {
            threads.shutdownNow();
        }

        assertThat(offsets)
                .containsExactlyInAnyOrderElementsOf(LongStream.range(0, (long) producers.size() * BATCHES)
                        .boxed()
                        .toList());
    }

    private List<Long> produceOverKafka(ByteBuffer batch) {
        List<Long> offsets = new ArrayList<>();
        try (Wire producer = cluster.connect(1)) {
            for (int i = 0; i < BATCHES; i++) {
                producer.send(topic.produce(0, -1, batch.duplicate()), 9);
            }
            for (int i = 0; i < BATCHES; i++) {
                offsets.add(
                        Requests.only(producer.<ProduceResponseData>receive()).baseOffset());
            }
        }
        return offsets;
    }

    private List<Long> produceOverGrpc(ManagedChannel channel, ByteBuffer batch) throws Exception {
        ProduceRequest request = ProduceRequest.newBuilder()
                .setAcks(Acks.ACKS_ALL)
                .addEntries(ProduceEntry.newBuilder().setTopic(topic.topic()).setSize(batch.remaining()))
                .setRecords(ByteString.copyFrom(batch.duplicate()))
                .build();
        var call = RecordsGrpc.newBlockingV2Stub(channel).produce();
        for (int i = 0; i < BATCHES; i++) {
            call.write(request);
        }
        call.halfClose();
        List<Long> offsets = new ArrayList<>();
        for (ProduceResponse response = call.read(); response != null; response = call.read()) {
            assertThat(response.getResultsList()).noneMatch(ProduceResult::hasError);
            response.getResultsList().forEach(result -> offsets.add(result.getBaseOffset()));
        }
        return offsets;
    }
}
