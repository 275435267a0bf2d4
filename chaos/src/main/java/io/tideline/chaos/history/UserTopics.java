package io.tideline.chaos.history;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** The topics that the user's clients made during a run, and when each grew. Any thread may use it. */
public final class UserTopics {
    public static final int MAX_TOPICS = 100;

    /** @param growth how far the high watermarks of its partitions moved */
    public record Seen(String name, int partitions, int replicas, List<TimeBuckets.Bucket> growth) {
        public List<String> partitionNames() {
            return IntStream.range(0, partitions).mapToObj(i -> name + "-" + i).toList();
        }
    }

    private static final class Tracked {
        final Map<Integer, Long> highWatermarks = new HashMap<>();
        final TimeBuckets growth = new TimeBuckets();
        int partitions;
        int replicas;
    }

    private final Map<String, Tracked> topics = new TreeMap<>();
    private boolean overflowed;
    private int fewestReplicas = Integer.MAX_VALUE;

    /** Returns whether the topic is followed, which only the first {@link #MAX_TOPICS} are. */
    public synchronized boolean add(String name, int partitions, int replicas) {
        fewestReplicas = Math.min(fewestReplicas, replicas);
        if (topics.size() >= MAX_TOPICS && !topics.containsKey(name)) {
            overflowed = true;
            return false;
        }
        Tracked topic = topics.computeIfAbsent(name, absent -> new Tracked());
        topic.partitions = Math.max(topic.partitions, partitions);
        topic.replicas = replicas;
        return true;
    }

    public synchronized void onHighWatermark(String name, int partition, long offset, long nowMs) {
        Tracked topic = topics.get(name);
        if (topic != null) {
            long before = topic.highWatermarks.getOrDefault(partition, 0L);
            if (offset > before) {
                topic.highWatermarks.put(partition, offset);
                topic.growth.add(nowMs, offset - before);
            }
        }
    }

    public synchronized List<Seen> all() {
        return topics.entrySet().stream()
                .map(entry -> new Seen(
                        entry.getKey(),
                        entry.getValue().partitions,
                        entry.getValue().replicas,
                        entry.getValue().growth.filled()))
                .toList();
    }

    /** The partitions that have been written to, by name. */
    public synchronized List<String> written() {
        return topics.entrySet().stream()
                .flatMap(entry -> entry.getValue().highWatermarks.keySet().stream()
                        .map(partition -> entry.getKey() + "-" + partition))
                .toList();
    }

    public synchronized long records() {
        return topics.values().stream().mapToLong(topic -> topic.growth.total()).sum();
    }

    public synchronized boolean areFullyReplicated() {
        return fewestReplicas >= History.BROKERS.size();
    }

    public synchronized boolean overflowed() {
        return overflowed;
    }
}
