package io.tideline.benchmarks;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.netty.channel.EventLoopGroup;
import io.tideline.client.TopicPartition;
import io.tideline.testkit.cluster.Ports;
import io.tideline.v1.FetchRequest;
import io.tideline.wire.Dialer;
import io.tideline.wire.RecordsMethods;
import io.tideline.wire.Transport;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.requests.FetchRequest.PartitionData;
import org.apache.kafka.common.requests.RequestHeader;

/**
 * Consumers that keep asking for records and never read an answer: one for each broker and protocol. They speak the
 * protocols themselves, since a client library would stop asking.
 */
final class StalledConsumers implements AutoCloseable {
    private static final int FETCH_BYTES = 1 << 20;

    /** The last version that names topics, where later ones want their ids. */
    private static final short KAFKA_VERSION = 12;

    private final EventLoopGroup loop = Transport.newLoops("stalled", 1);
    private final List<ManagedChannel> channels = new ArrayList<>();
    private final List<ClientCall<FetchRequest, ?>> calls = new ArrayList<>();
    private final List<Socket> sockets = new ArrayList<>();
    private final AtomicInteger dropped = new AtomicInteger();
    private int requests;

    /** Close this object even if connecting fails. */
    void connect(Ports ports) throws IOException {
        for (int broker : ports.brokerIds()) {
            sockets.add(
                    new Socket(ports.kafka(broker).host(), ports.kafka(broker).port()));
            ManagedChannel channel = Dialer.PLAIN.dial(ports.grpc(broker), loop);
            channels.add(channel);
            var call = channel.newCall(RecordsMethods.FETCH, CallOptions.DEFAULT);
            // No message is ever requested, so the window is never opened again.
            call.start(
                    new ClientCall.Listener<>() {
                        @Override
                        public void onClose(Status status, Metadata trailers) {
                            dropped.incrementAndGet();
                        }
                    },
                    new Metadata());
            calls.add(call);
        }
    }

    /** Asks every broker for every partition. It answers for those that it leads. */
    void askFrom(Map<TopicPartition, Long> offsets) {
        requests++;
        FetchRequest own = ownRequest(offsets);
        calls.stream().filter(ClientCall::isReady).forEach(call -> call.sendMessage(own));
        byte[] kafka = kafkaRequest(offsets);
        sockets.removeIf(socket -> !send(socket, kafka));
    }

    /** The number of these consumers that a broker has disconnected, which is one way to bound its memory. */
    int dropped() {
        return dropped.get();
    }

    @Override
    public void close() throws IOException {
        channels.forEach(ManagedChannel::shutdownNow);
        loop.shutdownGracefully(0, 1, TimeUnit.SECONDS);
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    /** The socket's buffers hold hours of these requests, so it does not block. */
    private boolean send(Socket socket, byte[] request) {
        try {
            socket.getOutputStream().write(request);
            return true;
        } catch (IOException hungUp) {
            dropped.incrementAndGet();
            return false;
        }
    }

    private FetchRequest ownRequest(Map<TopicPartition, Long> offsets) {
        var request = FetchRequest.newBuilder();
        offsets.forEach((partition, offset) -> request.addEntriesBuilder()
                .setId((long) requests * offsets.size() + partition.partition())
                .setTopic(partition.topic())
                .setPartition(partition.partition())
                .setOffset(offset)
                .setMaxBytes(FETCH_BYTES));
        return request.build();
    }

    private byte[] kafkaRequest(Map<TopicPartition, Long> offsets) {
        Map<org.apache.kafka.common.TopicPartition, PartitionData> wanted = new HashMap<>();
        offsets.forEach((partition, offset) -> wanted.put(
                new org.apache.kafka.common.TopicPartition(partition.topic(), partition.partition()),
                new PartitionData(Uuid.ZERO_UUID, offset, -1, FETCH_BYTES, Optional.empty())));
        ByteBuffer body = org.apache.kafka.common.requests.FetchRequest.Builder.forConsumer(KAFKA_VERSION, 0, 1, wanted)
                .build(KAFKA_VERSION)
                .serializeWithHeader(new RequestHeader(ApiKeys.FETCH, KAFKA_VERSION, "stalled", requests));
        byte[] frame = new byte[Integer.BYTES + body.remaining()];
        ByteBuffer.wrap(frame).putInt(body.remaining()).put(body);
        return frame;
    }
}
