package io.tideline.server.security;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.channel.embedded.EmbeddedChannel;
import io.tideline.server.access.RefusalLog;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class ConnectionQuotasTest {
    private long descriptors = 1_024;
    private ConnectionQuotas quotas = new ConnectionQuotas(() -> descriptors, Integer.MAX_VALUE, new RefusalLog());

    @Test
    void allListenersTogetherTakeAtMostHalfTheDescriptors() throws Exception {
        assertThat(fill("PLAINTEXT")).hasSize(384);
        assertThat(fill("OUTSIDE")).isEmpty();
        assertThat(fill("HTTP")).hasSize(64);

        for (int i = 0; i < 64; i++) {
            quotas.onBrokerCall(connect("GRPC").orElseThrow());
        }
        assertThat(connect("GRPC")).isEmpty();
    }

    @Test
    void aClosedConnectionOrARaisedLimitMakesRoom() throws Exception {
        fill("PLAINTEXT").get(0).close();
        assertThat(fill("PLAINTEXT")).hasSize(1);

        descriptors *= 2;
        assertThat(fill("PLAINTEXT")).hasSize(384);
    }

    @Test
    void maxConnectionsCountsKafkaAndGrpcClientsButNoBroker() throws Exception {
        quotas = new ConnectionQuotas(() -> descriptors, 3, new RefusalLog());
        assertThat(connect("GRPC")).isPresent();
        quotas.onBrokerCall(connect("GRPC").orElseThrow());
        assertThat(fill("PLAINTEXT")).hasSize(2);

        EmbeddedChannel late = connect("GRPC").orElseThrow();
        late.advanceTimeBy(ConnectionQuotas.PROVISIONAL_SECONDS, TimeUnit.SECONDS);
        late.runPendingTasks();
        late.runPendingTasks();

        assertThat(late.isOpen()).isFalse();
    }

    @Test
    void beyondTheClientsShareOnlyABrokerStays() throws Exception {
        fill("PLAINTEXT");
        EmbeddedChannel client = connect("GRPC").orElseThrow();
        EmbeddedChannel broker = connect("GRPC").orElseThrow();

        quotas.onBrokerCall(broker);
        for (EmbeddedChannel channel : List.of(client, broker)) {
            channel.advanceTimeBy(ConnectionQuotas.PROVISIONAL_SECONDS, TimeUnit.SECONDS);
            channel.runPendingTasks();
            channel.runPendingTasks();
        }

        assertThat(client.isOpen()).isFalse();
        assertThat(broker.isOpen()).isTrue();
    }

    @Test
    void clientsThatKeepComingNeverFillTheBrokersShare() throws Exception {
        fill("PLAINTEXT");
        List<EmbeddedChannel> clients = new ArrayList<>();

        for (int i = 0; i < 200; i++) {
            clients.add(connect("GRPC").orElseThrow());
            clients.forEach(EmbeddedChannel::runPendingTasks);
        }

        assertThat(clients).filteredOn(EmbeddedChannel::isOpen).isEqualTo(clients.subList(168, 200));
    }

    @Test
    void metersShowTheOpenConnectionsAndTheirLimit() throws Exception {
        var meters = new SimpleMeterRegistry();
        quotas.registerMeters(meters);
        fill("PLAINTEXT").get(0).close();

        assertThat(meters.get("tideline.connections.open")
                        .tag("kind", "clients")
                        .gauge()
                        .value())
                .isEqualTo(383);
        assertThat(meters.get("tideline.connections.limit")
                        .tag("kind", "clients")
                        .gauge()
                        .value())
                .isEqualTo(384);
    }

    private List<EmbeddedChannel> fill(String listener) throws Exception {
        List<EmbeddedChannel> admitted = new ArrayList<>();
        for (var next = connect(listener); next.isPresent(); next = connect(listener)) {
            admitted.add(next.get());
        }
        return admitted;
    }

    private Optional<EmbeddedChannel> connect(String listener) throws Exception {
        var channel = new EmbeddedChannel(false, false);
        if (!quotas.admit(listener, channel)) {
            return Optional.empty();
        }
        channel.register();
        return Optional.of(channel);
    }
}
