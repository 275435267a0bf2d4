package io.tideline.server.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.grpc.ManagedChannel;
import io.grpc.StatusException;
import io.grpc.stub.BlockingClientCall;
import io.tideline.v1.ProduceEntry;
import io.tideline.v1.ProduceRequest;
import io.tideline.v1.ProduceResponse;
import io.tideline.v1.RecordsGrpc;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A connection whose large requests overlap without a break must still let another connection's request in. */
@Tag("full")
class BusyGrpcConnectionTest extends OneBroker {
    private static final int STREAMS = 12;
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private volatile boolean stopped;

    @Override
    Map<String, String> settings() {
        return Map.of("queued.max.request.bytes", "" + (1 << 20));
    }

    @ParameterizedTest
    @ValueSource(ints = {Integer.MAX_VALUE, 1})
    void anotherConnectionGetsItsTurnAndTheBusyOneLosesNothing(int requestsPerStream) throws Exception {
        stopped = false;
        ManagedChannel busy = connectGrpc(cluster);
        ManagedChannel other = connectGrpc(cluster);
        var sent = new AtomicInteger();
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            List<Future<?>> senders = new ArrayList<>();
            for (int i = 0; i < STREAMS; i++) {
                ProduceRequest request = requestOf(1_000_000 + i * 170_000);
                senders.add(threads.submit(() -> {
                    while (!stopped) {
                        send(busy, request, requestsPerStream, sent);
                    }
                    return null;
                }));
            }
            for (int turn = 0; turn < 3; turn++) {
                int before = sent.get();
                TestCluster.until(() -> sent.get() > before + 2 * STREAMS);

                assertThat(threads.submit(() -> send(other, requestOf(2_000_000), 1, new AtomicInteger())))
                        .succeedsWithin(PATIENCE);
            }
            stopped = true;
            assertThat(senders).allSatisfy(sender -> assertThat(sender).succeedsWithin(PATIENCE));
        } finally {
            threads.shutdownNow();
            assertThat(threads.awaitTermination(PATIENCE.toSeconds(), TimeUnit.SECONDS))
                    .isTrue();
        }
    }

    /** Sends on one stream until the test stops, and checks that every request was answered. */
    private int send(ManagedChannel channel, ProduceRequest request, int maxRequests, AtomicInteger sent)
            throws InterruptedException, StatusException {
        BlockingClientCall<ProduceRequest, ProduceResponse> call =
                RecordsGrpc.newBlockingV2Stub(channel).produce();
        int requests = 0;
        while (requests < maxRequests && !stopped && call.write(request)) {
            requests++;
            sent.incrementAndGet();
        }
        call.halfClose();
        int results = 0;
        for (ProduceResponse response = call.read(); response != null; response = call.read()) {
            results += response.getResultsCount();
        }
        assertThat(results).isEqualTo(requests);
        return results;
    }

    /** The topic does not exist, so that the request takes memory and no disk. */
    private static ProduceRequest requestOf(int bytes) {
        return ProduceRequest.newBuilder()
                .addEntries(ProduceEntry.newBuilder().setTopic("absent").setSize(bytes))
                .setRecords(ByteString.copyFrom(new byte[bytes]))
                .build();
    }
}
