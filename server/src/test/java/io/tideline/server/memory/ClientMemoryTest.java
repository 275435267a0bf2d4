package io.tideline.server.memory;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** Each share has 16 MiB here, and one request may exceed it by 32. */
class ClientMemoryTest {
    private static final int MIB = 1 << 20;

    private long nanos;
    private final ClientMemory memory =
            new ClientMemory(new MemoryPlan(1024L * MIB, 64L * MIB, 128L * MIB), Optional.empty(), () -> nanos);

    @Test
    void consumersThatNeverReadLeaveRoomForOneThatDoes() {
        Client reading = returningConsumer();
        List<Client> stalled = clients(100);

        assertThat(stalled.stream().filter(Client::read)).hasSize(8);
        assertThat(reading.read()).isTrue();
        assertThat(memory.bufferBytes()).isEqualTo(9L * MIB);
    }

    @Test
    void aFullShareAllowsOneReadAtATimeAndWakesTheNext() {
        Client reading = returningConsumer();
        clients(8).forEach(Client::read);

        assertThat(reading.read()).isTrue();
        assertThat(reading.read()).isFalse();
        assertThat(reading.wakes).isZero();

        reading.held.releaseResponseBytes(MIB);
        assertThat(reading.wakes).isEqualTo(1);
        assertThat(reading.read()).isTrue();
    }

    @Test
    void stalledConsumersAreClosedAndSlowOnesAreNot() {
        List<Client> consumers = clients(8);
        consumers.forEach(Client::read);
        Client slow = consumers.get(0);
        nanos += BudgetShare.STALL_NANOS;
        slow.held.onSent(BudgetShare.PROGRESS_BYTES);

        memory.sweep();

        assertThat(slow.evictedFor).isNull();
        assertThat(consumers.stream().filter(client -> client.evictedFor != null))
                .hasSize(6)
                .allSatisfy(client -> assertThat(client.evictedFor).contains("client_buffers", "16 MiB"));
        assertThat(memory.bufferBytes()).isEqualTo(2L * MIB);
    }

    @Test
    void aStalledConsumerStaysWhileMemoryIsPlentiful() {
        Client stalled = new Client();
        stalled.read();
        stalled.read();
        nanos += 100 * BudgetShare.STALL_NANOS;

        memory.sweep();

        assertThat(stalled.evictedFor).isNull();
    }

    @Test
    void theNewestConnectionAndTheLongestWaitingAreWokenFirst() {
        List<Client> served = clients(8);
        served.forEach(Client::read);
        List<Client> waiting = clients(50);
        waiting.get(0).read();
        waiting.get(49).read();
        waiting.subList(1, 49).forEach(Client::read);

        served.subList(0, 2).forEach(client -> client.held.stopCounting());
        memory.sweep();

        assertThat(waiting.stream().filter(client -> client.wakes > 0))
                .containsExactly(waiting.get(0), waiting.get(49));
    }

    @Test
    void overTheLimitTheStalestUploadIsClosedAtOnce() {
        List<Client> senders = clients(6);
        for (Client sender : senders.subList(0, 5)) {
            nanos++;
            sender.held.setRequestBytes(4 * MIB);
        }
        nanos++;
        senders.get(0).held.onReceived(BudgetShare.PROGRESS_BYTES);

        senders.get(5).held.setRequestBytes(4 * MIB);

        assertThat(senders.stream().filter(client -> client.evictedFor != null)).containsExactly(senders.get(1));
        assertThat(senders.get(1).evictedFor).contains("queued.max.request.bytes");
    }

    @Test
    void oneConnectionMayExceedItsShareOnlySoFar() {
        Client sender = new Client();
        sender.held.setRequestBytes(48 * MIB);
        assertThat(sender.evictedFor).isNull();

        sender.held.setRequestBytes(49 * MIB);
        assertThat(sender.evictedFor).isNotNull();
        assertThat(memory.bufferBytes()).isZero();
    }

    @Test
    void waitingBatchesPauseTheirSenderAndThenAreRefusedButSmallOnesPass() {
        Client large = new Client();
        Client late = new Client();
        assertThat(large.held.tryAddBatch(7 * MIB)).isTrue();
        assertThat(large.held.isPaused()).isFalse();
        assertThat(large.held.tryAddBatch(5 * MIB)).isTrue();
        assertThat(large.held.isPaused()).isTrue();

        assertThat(late.held.tryAddBatch(MIB)).isFalse();
        assertThat(late.evictedFor).contains("client_buffers");
        assertThat(new Client().held.tryAddBatch(1_000)).isTrue();

        large.held.removeBatch(12 * MIB);
        assertThat(large.held.isPaused()).isFalse();
        assertThat(large.pauseChanges).isEqualTo(2);
    }

    @Test
    void batchesStayCountedAfterTheirConnectionHasGone() {
        Client gone = new Client();
        gone.held.tryAddBatch(MIB);
        gone.held.setRequestBytes(MIB);
        gone.read();

        gone.held.stopCounting();
        gone.held.releaseResponseBytes(MIB);
        assertThat(memory.bufferBytes()).isEqualTo(MIB);

        gone.held.removeBatch(MIB);
        assertThat(memory.bufferBytes()).isZero();
    }

    @Test
    void theConnectionWithTheMostEntriesIsClosed() {
        Client greedy = new Client();
        Client modest = new Client();
        greedy.held.addEntries(32_000);

        modest.held.addEntries(1_000);

        assertThat(greedy.evictedFor).contains("stream_entries");
        assertThat(modest.evictedFor).isNull();
        assertThat(memory.entryBytes()).isEqualTo(1_000L * ConnectionMemory.ENTRY_BYTES);
    }

    private Client returningConsumer() {
        Client client = new Client();
        client.read();
        client.held.releaseResponseBytes(MIB);
        client.held.onFetchRequest();
        return client;
    }

    private List<Client> clients(int count) {
        return Stream.generate(Client::new).limit(count).toList();
    }

    private final class Client implements ConnectionMemory.Owner {
        final ConnectionMemory held = memory.newConnection();

        @Nullable
        String evictedFor;

        int wakes;
        int pauseChanges;

        Client() {
            held.ownedBy(this);
        }

        boolean read() {
            return held.tryReserveRead(MIB, () -> wakes++);
        }

        @Override
        public void evict(String reason) {
            evictedFor = reason;
        }

        @Override
        public void onPauseChanged() {
            pauseChanges++;
        }
    }
}
