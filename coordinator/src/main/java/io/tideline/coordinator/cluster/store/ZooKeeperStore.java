package io.tideline.coordinator.cluster.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Lists;
import io.tideline.thread.LoopThreads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.api.BackgroundCallback;
import org.apache.curator.framework.api.CuratorEvent;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.AddWatchMode;
import org.apache.zookeeper.AsyncCallback;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.WatchedEvent;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.common.ZKConfig;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@link MetadataStore} in ZooKeeper, under {@code /tideline} within the connect string's chroot. */
public final class ZooKeeperStore implements MetadataStore {
    private static final Logger LOG = LoggerFactory.getLogger(ZooKeeperStore.class);
    private static final int CONNECTION_WAIT_MS = 1_000;
    private static final int READS_IN_FLIGHT = 1_000;
    /** No value is large, but the list of all topics' names can be. */
    private static final int MAX_RESPONSE_BYTES = 64 << 20;

    private interface Call<T> {
        T run() throws Exception;
    }

    private interface BackgroundCall {
        void start(String path, BackgroundCallback callback) throws Exception;
    }

    private final String address;
    private final String root;
    private final int sessionTimeoutMs;
    private final ZooKeeperSecurity security;
    private final CuratorFramework curator;
    private final Watcher watcher = this::onEvent;
    private volatile @Nullable Listener listener;
    private volatile @Nullable ZooKeeper abandoned;
    private long loggedSession;
    private boolean closedToOthers;

    public ZooKeeperStore(String connectString, Duration sessionTimeout, ZooKeeperSecurity security) {
        this.security = security;
        // The chroot is applied here because ZooKeeper's own cannot create itself.
        int slash = connectString.indexOf('/');
        this.address = slash < 0 ? connectString : connectString.substring(0, slash);
        this.root = (slash < 0 ? "" : connectString.substring(slash).replaceAll("/+$", "")) + "/tideline";
        this.sessionTimeoutMs = (int) sessionTimeout.toMillis();
        ZKClientConfig config = new ZKClientConfig();
        config.setProperty(ZKConfig.JUTE_MAXBUFFER, Integer.toString(MAX_RESPONSE_BYTES));
        config.setProperty(ZKClientConfig.ENABLE_CLIENT_SASL_KEY, "false");
        security.configure(config);
        this.curator = CuratorFrameworkFactory.builder()
                .authorization(security.logins())
                .aclProvider(security.aclsUnder(root))
                .connectString(address)
                .sessionTimeoutMs(sessionTimeoutMs)
                .connectionTimeoutMs(Math.min(CONNECTION_WAIT_MS, sessionTimeoutMs))
                .retryPolicy(new RetryNTimes(0, 0))
                .ensembleTracker(false)
                .defaultData(new byte[0])
                .zkClientConfig(config)
                .build();
    }

    @Override
    public void connect(Listener listener) {
        this.listener = listener;
        curator.getConnectionStateListenable().addListener((client, state) -> onConnectionChanged());
        curator.start();
    }

    @Override
    public void watch() throws StoreException {
        call(() -> {
            if (curator.checkExists().forPath(root) == null) {
                curator.create().idempotent().creatingParentsIfNeeded().forPath(root);
            }
            return curator.watchers()
                    .add()
                    .withMode(AddWatchMode.PERSISTENT_RECURSIVE)
                    .usingWatcher(watcher)
                    .forPath(root);
        });
        if (security.closesNodes() && !closedToOthers) {
            closeToOthers();
            closedToOthers = true;
        }
        long session = session();
        if (session != loggedSession) {
            loggedSession = session;
            // ZooKeeper silently clamps the timeout to between 2 and 20 of its ticks.
            int grantedMs =
                    call(() -> curator.getZookeeperClient().getZooKeeper().getSessionTimeout());
            LOG.info(
                    "ZooKeeper at {} granted a session timeout of {} ms (asked: {})",
                    address,
                    grantedMs,
                    sessionTimeoutMs);
        }
    }

    /**
     * Sets the ACL on znodes from before the present password. Parents go first, so that no child can be slipped in.
     */
    private void closeToOthers() throws StoreException {
        List<ACL> wanted = security.acl();
        for (List<String> level = List.of(""); !level.isEmpty(); level = children(level)) {
            List<Optional<CuratorEvent>> found = pipelined(
                    level,
                    (path, callback) -> curator.getACL().inBackground(callback).forPath(path));
            List<String> open = new ArrayList<>();
            for (int i = 0; i < level.size(); i++) {
                if (found.get(i)
                        .filter(node -> !Set.copyOf(node.getACLList()).equals(Set.copyOf(wanted)))
                        .isPresent()) {
                    open.add(level.get(i));
                }
            }
            pipelined(
                    open,
                    (path, callback) -> curator.setACL()
                            .withACL(wanted)
                            .inBackground(callback)
                            .forPath(path));
        }
    }

    @Override
    public long session() throws StoreException {
        return call(() -> {
            long session = curator.getZookeeperClient().getZooKeeper().getSessionId();
            if (session == 0) {
                throw new KeeperException.ConnectionLossException();
            }
            return session;
        });
    }

    @Override
    public List<Optional<Node>> read(List<String> paths) throws StoreException {
        List<Optional<Node>> nodes = new ArrayList<>();
        for (List<String> some : Lists.partition(paths, MAX_READ_AT_ONCE)) {
            nodes.addAll(readAtOnce(some, () -> {}));
        }
        return nodes;
    }

    /** A ZooKeeper server applies no write while it serves a read, and sends notices and answers in one order. */
    @Override
    public List<Optional<Node>> readAtOnce(List<String> paths, Runnable atThatMoment) throws StoreException {
        return call(() -> {
            List<Optional<Node>> nodes = new ArrayList<>();
            for (OpResult result : readTogether(paths, atThatMoment).get(sessionTimeoutMs, TimeUnit.MILLISECONDS)) {
                nodes.add(toNode(result));
            }
            return nodes;
        });
    }

    /**
     * Reads in one request, as a failover changes every partition at once. It is asynchronous for the same reason as
     * {@link #pipelined}.
     */
    private CompletableFuture<List<OpResult>> readTogether(List<String> paths, Runnable onAnswer) throws Exception {
        CompletableFuture<List<OpResult>> answer = new CompletableFuture<>();
        AsyncCallback.MultiCallback callback = (code, path, context, results) -> {
            if (results == null) {
                answer.completeExceptionally(KeeperException.create(KeeperException.Code.get(code)));
            } else {
                onAnswer.run();
                answer.complete(results);
            }
        };
        curator.getZookeeperClient()
                .getZooKeeper()
                .multi(paths.stream().map(path -> Op.getData(root + path)).toList(), callback, null);
        return answer;
    }

    @Override
    public OptionalLong writtenAtMs(String path) throws StoreException {
        return pipelined(
                        List.of(path),
                        (full, callback) ->
                                curator.getData().inBackground(callback).forPath(full))
                .get(0)
                .map(node -> OptionalLong.of(node.getStat().getMtime()))
                .orElse(OptionalLong.empty());
    }

    @Override
    public List<String> children(List<String> parents) throws StoreException {
        List<Optional<CuratorEvent>> results = pipelined(
                parents,
                (path, callback) -> curator.getChildren().inBackground(callback).forPath(path));
        List<String> children = new ArrayList<>();
        for (int i = 0; i < parents.size(); i++) {
            for (String name : results.get(i).map(CuratorEvent::getChildren).orElse(List.of())) {
                children.add(parents.get(i) + "/" + name);
            }
        }
        return children;
    }

    /** Uses Curator's connection but not its builders, whose cost for each operation adds up in a large election. */
    @Override
    public void write(List<StoreWrite> writes) throws StoreException {
        List<Op> operations = new ArrayList<>();
        for (StoreWrite write : writes) {
            operations.add(toOperation(write));
        }
        call(() -> curator.getZookeeperClient().getZooKeeper().multi(operations));
    }

    @Override
    public void close() {
        listener = null;
        curator.close();
    }

    /**
     * Closes the client and leaves its session to expire, as a dead process does. An ordinary close would wait for an
     * answer, or through a reconnection's backoff.
     */
    public void abandon() throws StoreException {
        listener = null;
        try (curator) {
            ZooKeeper client = curator.getZookeeperClient().getZooKeeper();
            // Curator would answer the expiry with a new session.
            client.register(ignored -> {});
            client.getTestable().injectSessionExpiration();
            abandoned = client;
        } catch (Exception e) {
            throw StoreException.unavailable(address, e);
        }
    }

    /** Returns whether the client's threads ended in time after {@link #abandon}. A close waits for them itself. */
    public boolean awaitThreads(Duration timeout) throws InterruptedException {
        ZooKeeper client = abandoned;
        return client == null || client.close((int) timeout.toMillis());
    }

    /** The client's threads can outlast a close, and the listener's loop may be gone by then. */
    private void onConnectionChanged() {
        Listener current = listener;
        if (current != null) {
            current.onConnectionChanged();
        }
    }

    private void onEvent(WatchedEvent event) {
        Listener current = listener;
        if (current == null) {
            return;
        }
        // Curator reports connection changes from another thread. Here they arrive in order with the reads' results.
        if (event.getType() == Watcher.Event.EventType.None) {
            current.onConnectionChanged();
        } else {
            current.onChanged(event.getPath().substring(root.length()));
        }
    }

    /** Calls asynchronously, so that results come on ZooKeeper's event thread, after the watches that they reflect. */
    private List<Optional<CuratorEvent>> pipelined(List<String> paths, BackgroundCall call) throws StoreException {
        return call(() -> {
            List<CompletableFuture<CuratorEvent>> pending = new ArrayList<>();
            List<Optional<CuratorEvent>> results = new ArrayList<>();
            while (results.size() < paths.size()) {
                while (pending.size() < Math.min(paths.size(), results.size() + READS_IN_FLIGHT)) {
                    CompletableFuture<CuratorEvent> result = new CompletableFuture<>();
                    call.start(root + paths.get(pending.size()), (client, event) -> result.complete(event));
                    pending.add(result);
                }
                results.add(found(pending.get(results.size()).get(sessionTimeoutMs, TimeUnit.MILLISECONDS)));
            }
            return results;
        });
    }

    private static Optional<CuratorEvent> found(CuratorEvent event) throws KeeperException {
        KeeperException.Code code = KeeperException.Code.get(event.getResultCode());
        return switch (code) {
            case OK -> Optional.of(event);
            case NONODE -> Optional.empty();
            default -> throw KeeperException.create(code, event.getPath());
        };
    }

    private static Optional<Node> toNode(OpResult result) throws KeeperException {
        if (result instanceof OpResult.GetDataResult found) {
            Stat stat = found.getStat();
            byte[] data = found.getData();
            return Optional.of(
                    new Node(data == null ? "" : new String(data, UTF_8), stat.getVersion(), stat.getEphemeralOwner()));
        }
        KeeperException.Code code = KeeperException.Code.get(((OpResult.ErrorResult) result).getErr());
        if (code != KeeperException.Code.NONODE) {
            throw KeeperException.create(code);
        }
        return Optional.empty();
    }

    private Op toOperation(StoreWrite write) {
        String path = root + write.path();
        if (write instanceof StoreWrite.Create create) {
            CreateMode mode = create.ephemeral() ? CreateMode.EPHEMERAL : CreateMode.PERSISTENT;
            return Op.create(path, create.value().getBytes(UTF_8), security.acl(), mode);
        }
        if (write instanceof StoreWrite.Update update) {
            return Op.setData(path, update.value().getBytes(UTF_8), update.version());
        }
        if (write instanceof StoreWrite.Delete delete) {
            return Op.delete(path, delete.version());
        }
        return Op.check(path, ((StoreWrite.Check) write).version());
    }

    private <T> T call(Call<T> call) throws StoreException {
        LoopThreads.checkMayBlock("call ZooKeeper");
        try {
            if (!curator.blockUntilConnected(CONNECTION_WAIT_MS, TimeUnit.MILLISECONDS)) {
                throw new TimeoutException("no connection");
            }
            return call.run();
        } catch (KeeperException.BadVersionException
                | KeeperException.NodeExistsException
                | KeeperException.NoNodeException
                | KeeperException.NotEmptyException e) {
            throw StoreException.conflict(e);
        } catch (KeeperException.NoAuthException e) {
            throw StoreException.unavailable(
                    address,
                    new IllegalStateException(root + " is closed to this broker. Check zookeeper.password", e));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw StoreException.unavailable(address, e);
        } catch (Exception e) {
            throw StoreException.unavailable(address, e);
        }
    }
}
