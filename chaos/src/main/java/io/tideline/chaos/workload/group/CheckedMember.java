package io.tideline.chaos.workload.group;

import com.google.common.base.CharMatcher;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tideline.chaos.history.History;
import io.tideline.chaos.workload.HistoryFile;
import io.tideline.chaos.workload.Workload;
import io.tideline.client.Consumer;
import io.tideline.client.ConsumerRecord;
import io.tideline.client.RebalanceListener;
import io.tideline.client.TidelineException;
import io.tideline.client.TopicPartition;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongConsumer;

/** One consumer of the group, from its join to its close. Belongs to one thread. */
final class CheckedMember implements RebalanceListener, AutoCloseable {
    enum Habit {
        COMMITS_BY_HAND,
        COMMITS_AUTOMATICALLY,
        /** Stops polling for long enough to lose its partitions, and then tries to commit them. */
        STALLS
    }

    private static final Duration POLL = Duration.ofMillis(100);
    private static final Duration SHORT_POLL_INTERVAL = Duration.ofSeconds(1);

    private final int id;
    private final Habit habit;
    private final Consumer consumer;
    private final GroupChecker checker;
    private final HistoryFile events;
    private final History history;
    private final Map<TopicPartition, LongConsumer> unstarted = new HashMap<>();
    private final Map<TopicPartition, Long> uncommitted = new HashMap<>();

    CheckedMember(int id, Habit habit, Workload.Site site, GroupChecker checker, HistoryFile events) {
        this.id = id;
        this.habit = habit;
        this.checker = checker;
        this.events = events;
        this.history = site.history();
        Map<String, String> settings = site.settingsWith(Map.of(
                "group.id",
                GroupWorkload.GROUP,
                "client.id",
                "member-" + id,
                "auto.offset.reset",
                "earliest",
                "enable.auto.commit",
                String.valueOf(habit == Habit.COMMITS_AUTOMATICALLY),
                "auto.commit.interval.ms",
                "200",
                "default.api.timeout.ms",
                GroupWorkload.API_TIMEOUT_MS));
        if (habit == Habit.STALLS) {
            settings.put("max.poll.interval.ms", String.valueOf(SHORT_POLL_INTERVAL.toMillis()));
        }
        this.consumer = Consumer.create(settings);
    }

    void join() {
        consumer.subscribe(List.of(GroupWorkload.TOPIC), this);
    }

    void step() {
        commit();
        try {
            for (ConsumerRecord record : consumer.poll(POLL)) {
                LongConsumer start = unstarted.remove(record.topicPartition());
                if (start != null) {
                    note("started", record.topicPartition() + "=" + record.offset());
                    start.accept(record.offset());
                }
                checker.onRead(id, record.topicPartition(), record.offset());
                uncommitted.put(record.topicPartition(), record.offset() + 1);
            }
        } catch (TidelineException e) {
            checker.onError(id, e);
            LockSupport.parkNanos(POLL.toNanos());
        }
    }

    void stallIfInclined() {
        if (habit == Habit.STALLS) {
            Uninterruptibles.sleepUninterruptibly(SHORT_POLL_INTERVAL.multipliedBy(2));
        }
    }

    private void commit() {
        Map<TopicPartition, Long> offsets = Map.copyOf(uncommitted);
        uncommitted.clear();
        if (offsets.isEmpty() || habit == Habit.COMMITS_AUTOMATICALLY) {
            return;
        }
        Runnable onAcked = checker.onCommitting(id, offsets);
        try {
            consumer.commit(offsets);
            onAcked.run();
            note("committed", offsets);
        } catch (TidelineException e) {
            if (e.isOutcomeUnknown()) {
                checker.onOutcomeUnknown(offsets);
            }
            note(e.isOutcomeUnknown() ? "commit-unknown" : "commit-refused", offsets);
            checker.onError(id, e);
            uncommitted.putAll(offsets);
        }
    }

    @Override
    public void onAssigned(Set<TopicPartition> partitions) {
        note("assigned", partitions);
        for (TopicPartition partition : partitions) {
            checker.onAssigned(id, partition);
            unstarted.put(partition, checker.onFetching(partition));
        }
    }

    @Override
    public void onRevoked(Set<TopicPartition> partitions) {
        commit();
        note("revoked", partitions);
        uncommitted.keySet().removeAll(partitions);
    }

    @Override
    public void onLost(Set<TopicPartition> partitions) {
        note("lost", partitions);
        uncommitted.keySet().removeAll(partitions);
    }

    private void note(String event, Object subject) {
        events.append(history.nowMs(), id, event, CharMatcher.anyOf(",[]{}").removeFrom(subject.toString()));
    }

    @Override
    public void close() {
        consumer.close();
    }
}
