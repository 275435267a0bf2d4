package io.tideline.testkit;

import java.lang.reflect.InvocationTargetException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Real brokers and a real ZooKeeper server in this JVM, on free ports of the loopback interface.
 *
 * <pre>{@code
 * try (TidelineCluster cluster = TidelineCluster.builder().topic("orders", 1).start()) {
 *     startApplication(cluster.bootstrapServers());
 *     cluster.leaderOf("orders", 0).kill();
 *     ...
 * }
 * }</pre>
 *
 * <p>Any thread may call it, and several clusters can run at once. A method that waits for the cluster throws an {@link
 * IllegalStateException} after a minute, or when its thread is interrupted. Bad arguments get an {@link
 * IllegalArgumentException}. Applications do not implement this interface, which may gain methods.
 */
public interface TidelineCluster extends AutoCloseable {
    static Builder builder() {
        return new Builder();
    }

    /** The {@code bootstrap.servers} for Kafka's clients. They stay the same until the cluster is closed. */
    String bootstrapServers();

    /** The {@code bootstrap.servers} for Tideline's clients. */
    String grpcServers();

    /** Creates a topic with up to three replicas of each partition, and returns when it takes writes. */
    default void createTopic(String name, int partitions) {
        createTopic(name, partitions, Map.of());
    }

    /** @param settings the topic's own, such as {@code cleanup.policy} */
    void createTopic(String name, int partitions, Map<String, String> settings);

    /** All brokers, running or not, in the order of their ids. */
    List<TestBroker> brokers();

    /** @param id from 1 */
    TestBroker broker(int id);

    /** The partition's leader. If that is down, paused or isolated, this waits for the next one. */
    TestBroker leaderOf(String topic, int partition);

    /** The coordinator of a consumer group, which need not exist yet. It waits as {@link #leaderOf} does. */
    TestBroker coordinatorOfGroup(String group);

    /** The coordinator of a transactional id, which need not exist yet. It waits as {@link #leaderOf} does. */
    TestBroker coordinatorOfTransaction(String transactionalId);

    /** Hands the partition to another in-sync replica, while all brokers stay up. Returns the new leader. */
    TestBroker moveLeader(String topic, int partition);

    /** As {@link #moveLeader}, for a group's coordinator. Other groups may move with it. */
    TestBroker moveCoordinatorOfGroup(String group);

    /** As {@link #moveLeader}, for a transactional id's coordinator. Other ids may move with it. */
    TestBroker moveCoordinatorOfTransaction(String transactionalId);

    /** Ends every fault, and restarts the brokers that are down. Replicas may still be catching up when it returns. */
    void heal();

    /** Waits until every broker is in the cluster, and every partition has a leader and all its replicas in sync. */
    void awaitHealthy();

    /** Ends the cluster and deletes its data, even if this thread is interrupted. A second call does nothing. */
    @Override
    void close();

    /** The choices for a cluster. */
    final class Builder {
        private static final String IMPLEMENTATION = "io.tideline.testkit.embedded.EmbeddedCluster";
        private static final int MAX_BROKERS = 12;

        private final Map<String, String> settings = new LinkedHashMap<>();
        private final Map<String, Integer> topics = new LinkedHashMap<>();
        private int brokers = 3;

        private Builder() {}

        /**
         * @param count from 1 to 12. The default is 3, the fewest with which {@code acks=all} writes go on while one is
         *     down
         */
        public Builder brokers(int count) {
            if (count < 1 || count > MAX_BROKERS) {
                throw new IllegalArgumentException(
                        "A cluster has 1 to %d brokers, not %d.".formatted(MAX_BROKERS, count));
            }
            brokers = count;
            return this;
        }

        /** Gives every broker a setting, under the name that it has in {@code server.properties}. */
        public Builder setting(String name, String value) {
            settings.put(Objects.requireNonNull(name, "name"), Objects.requireNonNull(value, "value"));
            return this;
        }

        /** Adds a topic that exists from the start. */
        public Builder topic(String name, int partitions) {
            topics.put(Objects.requireNonNull(name, "name"), partitions);
            return this;
        }

        /** Returns a healthy cluster. If it throws, it leaves nothing behind. */
        public TidelineCluster start() {
            ClassLoader isolated = IsolatingClassLoader.ofBrokers();
            Thread thread = Thread.currentThread();
            ClassLoader callers = thread.getContextClassLoader();
            // Some libraries look for their parts through this loader, and new threads inherit it.
            thread.setContextClassLoader(isolated);
            try {
                return (TidelineCluster) Class.forName(IMPLEMENTATION, true, isolated)
                        .getMethod("start", int.class, Map.class, Map.class)
                        .invoke(null, brokers, settings, topics);
            } catch (InvocationTargetException e) {
                if (e.getCause() instanceof RuntimeException failure) {
                    throw failure;
                }
                throw new IllegalStateException("The cluster could not start: " + e.getCause(), e.getCause());
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException("The test kit's jar is incomplete.", e);
            } finally {
                thread.setContextClassLoader(callers);
            }
        }
    }
}
