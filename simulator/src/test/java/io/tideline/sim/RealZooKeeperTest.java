package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.tideline.coordinator.cluster.store.MetadataStore;
import io.tideline.coordinator.cluster.store.StoreException;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.coordinator.cluster.store.ZooKeeperSecurity;
import io.tideline.coordinator.cluster.store.ZooKeeperStore;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.zookeeper.server.ServerCnxnFactory;
import org.apache.zookeeper.server.ZooKeeperServer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RealZooKeeperTest extends MetadataStoreContract {
    private static final AtomicInteger TREES = new AtomicInteger();
    private static ZooKeeperServer server;
    private static ServerCnxnFactory listener;

    private final String chroot = "/tests/" + TREES.incrementAndGet();

    @BeforeAll
    static void startZooKeeper(@TempDir File data) throws IOException, InterruptedException {
        server = new ZooKeeperServer(data, data, 2_000);
        listener = ServerCnxnFactory.createFactory(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 100);
        listener.startup(server);
    }

    @AfterAll
    static void stopZooKeeper() {
        listener.shutdown();
    }

    @Override
    MetadataStore connect(MetadataStore.Listener changes) {
        MetadataStore store = new ZooKeeperStore(
                "127.0.0.1:" + listener.getLocalPort() + chroot, Duration.ofSeconds(30), ZooKeeperSecurity.NONE);
        store.connect(changes);
        await().ignoreException(StoreException.class).untilAsserted(store::watch);
        return store;
    }

    @Test
    void readAtOnceNeverShowsHalfATransaction() throws Exception {
        List<String> paths = IntStream.range(0, 200).mapToObj(i -> "/node" + i).toList();
        theirs.write(paths.stream()
                .<StoreWrite>map(path -> StoreWrite.Create.persistent(path, ""))
                .toList());
        var writer = new FutureTask<>(() -> {
            for (int i = 0; i < 100; i++) {
                theirs.write(paths.stream()
                        .<StoreWrite>map(path -> new StoreWrite.Update(path, "", StoreWrite.ANY_VERSION))
                        .toList());
            }
            return true;
        });
        new Thread(writer).start();

        do {
            assertThat(Set.copyOf(mine.readAtOnce(paths, () -> {}))).hasSize(1);
        } while (!writer.isDone());
        writer.get();
    }

    // Z4
    @Test
    void storeWhoseSessionExpiresGetsANewOneAndWatchesAgain() throws StoreException {
        long first = mine.session();
        mine.write(List.of(new StoreWrite.Create("/live", "", true)));

        server.expire(first);
        await().atMost(Duration.ofSeconds(30))
                .ignoreException(StoreException.class)
                .until(() -> {
                    mine.watch();
                    return mine.session() != first;
                });
        theirs.write(List.of(StoreWrite.Create.persistent("/later", "")));

        assertThat(mine.read(List.of("/live"))).containsExactly(Optional.empty());
        assertThat(announced).contains("/later");
    }
}
