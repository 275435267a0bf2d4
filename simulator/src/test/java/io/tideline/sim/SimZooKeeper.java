package io.tideline.sim;

import io.tideline.coordinator.cluster.store.MetadataStore;
import io.tideline.coordinator.cluster.store.MetadataStore.Node;
import io.tideline.coordinator.cluster.store.StoreException;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.loop.Loop;
import io.tideline.thread.LoopThreads;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.TreeMap;

/** A simulated ZooKeeper ensemble, with sessions that expire and replies that get lost. */
final class SimZooKeeper {
    static final long SESSION_TIMEOUT_MS = 6_000;

    private final Scheduler scheduler;
    private final Loop clock;
    private final List<Client> clients = new ArrayList<>();
    private NavigableMap<String, Node> nodes = new TreeMap<>();
    private final Map<String, Long> writtenAtMs = new HashMap<>();
    private long lastSession;
    private long changes;

    SimZooKeeper(Scheduler scheduler) {
        this.scheduler = scheduler;
        this.clock = scheduler.newLane();
    }

    Client newClient() {
        Client client = new Client();
        clients.add(client);
        return client;
    }

    /** Applies writes as an outside client would. */
    void write(StoreWrite... writes) {
        try {
            apply(List.of(writes), 0);
        } catch (StoreException e) {
            throw new AssertionError(e);
        }
    }

    Optional<Node> node(String path) {
        return Optional.ofNullable(nodes.get(path));
    }

    /** Rises whenever a node changes. */
    long changes() {
        return changes;
    }

    List<String> paths() {
        return List.copyOf(nodes.keySet());
    }

    Map<String, Node> backUp() {
        return new TreeMap<>(nodes);
    }

    void loseAllData() {
        restore(Map.of());
    }

    /** Replaces the data. Current sessions expire, and the backup's own time out, since no client renews them. */
    void restore(Map<String, Node> backup) {
        clients.forEach(Client::expire);
        nodes = new TreeMap<>(backup);
        changes++;
        backup.values().stream()
                .map(Node::owner)
                .filter(owner -> owner != 0)
                .distinct()
                .forEach(session -> clock.schedule(SESSION_TIMEOUT_MS, () -> deleteNodesOf(session)));
    }

    private void deleteNodesOf(long session) {
        for (String path : paths()) {
            if (nodes.get(path).owner() == session) {
                nodes.remove(path);
                announce(path);
            }
        }
    }

    private void apply(List<StoreWrite> writes, long session) throws StoreException {
        NavigableMap<String, Node> next = new TreeMap<>(nodes);
        for (StoreWrite write : writes) {
            String path = write.path();
            Node node = next.get(path);
            if (write instanceof StoreWrite.Create create) {
                String parent = path.substring(0, path.lastIndexOf('/'));
                expect(node == null && (parent.isEmpty() || next.containsKey(parent)), write);
                next.put(path, new Node(create.value(), 0, create.ephemeral() ? session : 0));
            } else if (write instanceof StoreWrite.Update update) {
                expect(node != null && isAt(node, update.version()), write);
                next.put(path, new Node(update.value(), node.version() + 1, node.owner()));
            } else if (write instanceof StoreWrite.Delete delete) {
                expect(
                        node != null
                                && isAt(node, delete.version())
                                && below(next, path).isEmpty(),
                        write);
                next.remove(path);
            } else if (write instanceof StoreWrite.Check check) {
                expect(node != null && node.version() == check.version(), write);
            }
        }
        nodes = next;
        writes.stream().filter(write -> !(write instanceof StoreWrite.Check)).forEach(write -> announce(write.path()));
    }

    private static boolean isAt(Node node, int version) {
        return version == StoreWrite.ANY_VERSION || node.version() == version;
    }

    private static void expect(boolean condition, StoreWrite write) throws StoreException {
        if (!condition) {
            throw StoreException.conflict(new IOException("cannot apply " + write));
        }
    }

    private static NavigableMap<String, Node> below(NavigableMap<String, Node> tree, String path) {
        return tree.subMap(path + "/", true, path + "0", false);
    }

    private void announce(String path) {
        changes++;
        writtenAtMs.put(path, SimClock.trueMs(scheduler));
        clients.forEach(client -> client.notice(path));
    }

    /** One process's connection. */
    final class Client implements MetadataStore {
        private final Scheduler.Lane notices = scheduler.newLane();
        private final Queue<String> undelivered = new ArrayDeque<>();
        private Listener listener;
        private long session = ++lastSession;
        private boolean watching;
        private int outages;
        private boolean closed;
        private Loop.Timer expiry;
        private int repliesToLose;
        private Runnable beforeNextWrite;
        private Runnable duringReads = () -> {};

        /** Cuts this client off from the ensemble, both ways. Outages nest. */
        void disconnect() {
            if (outages++ == 0) {
                undelivered.clear();
                watching = false;
                expiry = clock.schedule(SESSION_TIMEOUT_MS, this::expire);
                connectionChanged();
            }
        }

        void reconnect() {
            if (--outages == 0) {
                expiry.cancel();
                connectionChanged();
            }
        }

        /** The ensemble is down, so it cannot expire anyone. */
        void disconnectWithoutExpiry() {
            disconnect();
            expiry.cancel();
        }

        void expire() {
            long ended = session;
            session = ++lastSession;
            watching = false;
            undelivered.clear();
            deleteNodesOf(ended);
            connectionChanged();
        }

        /** The next writes take effect, but are reported as failed. */
        void loseReplies(int count) {
            repliesToLose = count;
        }

        /** Runs {@code pause} between the client's next decision to write and the write. */
        void beforeNextWrite(Runnable pause) {
            beforeNextWrite = pause;
        }

        /** Runs {@code change} after each read has been sent, and before it is served. */
        void duringReads(Runnable change) {
            duringReads = change;
        }

        @Override
        public void connect(Listener newListener) {
            listener = newListener;
        }

        @Override
        public void watch() throws StoreException {
            roundTrip();
            watching = true;
        }

        @Override
        public long session() throws StoreException {
            roundTrip();
            return session;
        }

        @Override
        public List<Optional<Node>> read(List<String> paths) throws StoreException {
            duringReads.run();
            roundTrip();
            return paths.stream().map(SimZooKeeper.this::node).toList();
        }

        @Override
        public List<Optional<Node>> readAtOnce(List<String> paths, Runnable atThatMoment) throws StoreException {
            List<Optional<Node>> found = read(paths);
            atThatMoment.run();
            return found;
        }

        @Override
        public OptionalLong writtenAtMs(String path) throws StoreException {
            roundTrip();
            return nodes.containsKey(path) ? OptionalLong.of(writtenAtMs.get(path)) : OptionalLong.empty();
        }

        @Override
        public List<String> children(List<String> parents) throws StoreException {
            roundTrip();
            return parents.stream()
                    .flatMap(parent -> below(nodes, parent).keySet().stream()
                            .filter(path -> path.lastIndexOf('/') == parent.length()))
                    .toList();
        }

        @Override
        public void write(List<StoreWrite> writes) throws StoreException {
            Runnable pause = beforeNextWrite;
            beforeNextWrite = null;
            if (pause != null) {
                pause.run();
            }
            roundTrip();
            apply(writes, session);
            if (repliesToLose > 0) {
                repliesToLose--;
                throw StoreException.unavailable("sim", new IOException("the reply was lost"));
            }
        }

        @Override
        public void close() {
            closed = true;
            expire();
            clients.remove(this);
        }

        /** Its process died, so its session lingers until it times out. */
        void abandon() {
            closed = true;
            disconnect();
            clients.remove(this);
        }

        private void roundTrip() throws StoreException {
            LoopThreads.checkMayBlock("call ZooKeeper");
            if (outages > 0 || closed) {
                throw StoreException.unavailable("sim", new IOException("no connection"));
            }
            deliverNotices();
        }

        private void notice(String path) {
            if (watching) {
                undelivered.add(path);
                notices.executeAfter(2_000, this::deliverNotices);
            }
        }

        private void deliverNotices() {
            while (!undelivered.isEmpty()) {
                listener.onChanged(undelivered.remove());
            }
        }

        private void connectionChanged() {
            if (listener != null && !closed) {
                listener.onConnectionChanged();
            }
        }
    }
}
