package io.tideline.server.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import com.google.protobuf.BytesValue;
import io.grpc.CallOptions;
import io.grpc.ManagedChannel;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import io.tideline.v1.ClusterGrpc;
import io.tideline.v1.GetMetadataRequest;
import io.tideline.v1.ListOffsetsRequest;
import io.tideline.v1.OffsetQuery;
import io.tideline.v1.ProduceEntry;
import io.tideline.v1.ProduceRequest;
import io.tideline.v1.ProduceResponse;
import io.tideline.v1.RecordsGrpc;
import io.tideline.wire.OversizedRequest;
import io.tideline.wire.Transport;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What a gRPC client hears at the limits of a request. */
class GrpcLimitsTest extends OneBroker {
    private ManagedChannel channel;

    @Override
    Map<String, String> settings() {
        return Map.of("num.network.threads", "1");
    }

    @BeforeEach
    void connect() {
        channel = connectGrpc(cluster);
    }

    @Test
    void aUnaryCallOverALimitIsToldWhichAndTheConnectionServesOn() {
        var stub = ClusterGrpc.newBlockingStub(channel);

        assertThatThrownBy(() -> stub.getMetadata(metadataOf(50_001, "t")))
                .matches(OversizedRequest::isRefusal)
                .hasMessageContainingAll("RESOURCE_EXHAUSTED", "the limit is 50000");
        assertThatThrownBy(() -> stub.getMetadata(metadataOf(1, "t".repeat(3 << 20))))
                .matches(OversizedRequest::isRefusal)
                .hasMessageContaining("2097152 bytes");
        assertThat(stub.getMetadata(metadataOf(1, topic.topic())).getTopicsCount())
                .isOne();
    }

    @Test
    void aMessageThatIsNotValidProtobufIsCalledSo() {
        var bytes = ProtoUtils.marshaller(BytesValue.getDefaultInstance());
        var method = ClusterGrpc.getGetMetadataMethod().toBuilder(bytes, bytes).build();
        var notUtf8 = BytesValue.of(ByteString.copyFrom(new byte[] {-1}));

        assertThatThrownBy(() -> ClientCalls.blockingUnaryCall(channel, method, CallOptions.DEFAULT, notUtf8))
                .hasMessageContainingAll("INVALID_ARGUMENT", "not valid protobuf");
    }

    @Test
    void aStreamOverALimitIsToldWhich() {
        assertThatThrownBy(() -> produce(entries(50_001, "t")))
                .hasMessageContainingAll("RESOURCE_EXHAUSTED", "the limit is 50000");
        assertThatThrownBy(() -> produce(entries(1, "t".repeat(3 << 20))))
                .hasMessageContainingAll("RESOURCE_EXHAUSTED", "2097152 bytes");
    }

    @Test
    void aMessageThatGrpcItselfRefusesIsToldWhyAndTheConnectionServesOn() {
        var tooLarge = entries(1, topic.topic()).toBuilder()
                .setRecords(ByteString.copyFrom(new byte[Transport.MAX_MESSAGE_BYTES]))
                .build();

        assertThatThrownBy(() -> produce(tooLarge))
                .matches(OversizedRequest::isRefusal)
                .hasMessageContaining("67108864 bytes");
        assertThat(ClusterGrpc.newBlockingStub(channel)
                        .getMetadata(metadataOf(1, topic.topic()))
                        .getTopicsCount())
                .isOne();
    }

    @Test
    @Tag("full")
    void theMostEntriesThatARequestMayHaveAreAnsweredBesideAWriter() throws Exception {
        try (var bystander = new Bystander(cluster, topic)) {
            var query = OffsetQuery.newBuilder().setTopic("absent").build();
            var offsets = RecordsGrpc.newBlockingStub(channel)
                    .listOffsets(ListOffsetsRequest.newBuilder()
                            .addAllQueries(Collections.nCopies(50_000, query))
                            .build());
            ProduceResponse refusals = produce(entries(50_000, "absent"));

            bystander.assertUndisturbed();
            assertThat(offsets.getResultsCount()).isEqualTo(50_000);
            assertThat(refusals.getResultsList().stream()
                            .filter(result -> result.hasError())
                            .count())
                    .isEqualTo(50_000);
        }
    }

    @Test
    @Tag("full")
    void aConnectionOverTheLimitIsToldWhich(@TempDir Path dir) throws Exception {
        try (var few = TestCluster.start(dir, 1, Map.of("max.connections", "1"))) {
            List<Wire> admitted = new ArrayList<>();
            TestCluster.until(() -> {
                Wire next = few.connect(1);
                next.call(ApiVersionsTest.hello(), 4);
                return admitted.add(next);
            });
            channel = connectGrpc(few);
            var call = RecordsGrpc.newBlockingV2Stub(channel).produce();

            assertThatThrownBy(() -> call.read(1, TimeUnit.MINUTES))
                    .hasMessageContainingAll("RESOURCE_EXHAUSTED", "max.connections");
            admitted.forEach(Wire::close);
        }
    }

    private ProduceResponse produce(ProduceRequest request) throws Exception {
        var call = RecordsGrpc.newBlockingV2Stub(channel).produce();
        call.write(request);
        call.halfClose();
        ProduceResponse.Builder all = ProduceResponse.newBuilder();
        for (ProduceResponse part = call.read(); part != null; part = call.read()) {
            all.mergeFrom(part);
        }
        return all.build();
    }

    private static ProduceRequest entries(int count, String topic) {
        return ProduceRequest.newBuilder()
                .addAllEntries(Collections.nCopies(
                        count, ProduceEntry.newBuilder().setTopic(topic).build()))
                .build();
    }

    private static GetMetadataRequest metadataOf(int count, String topic) {
        return GetMetadataRequest.newBuilder()
                .addAllTopics(Collections.nCopies(count, topic))
                .build();
    }
}
