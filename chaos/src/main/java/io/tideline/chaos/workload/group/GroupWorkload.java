package io.tideline.chaos.workload.group;

import io.tideline.chaos.history.Check;
import io.tideline.chaos.history.Verdict;
import io.tideline.chaos.workload.FinalLogs;
import io.tideline.chaos.workload.HistoryFile;
import io.tideline.chaos.workload.Worker;
import io.tideline.chaos.workload.Workload;
import io.tideline.client.Admin;
import io.tideline.client.Consumer;
import io.tideline.client.NewTopic;
import io.tideline.client.Producer;
import io.tideline.client.ProducerRecord;
import io.tideline.client.TidelineException;
import io.tideline.client.TopicPartition;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.process.Await;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A producer, a group of three whose members are always being replaced, and an observer of its offsets. */
public final class GroupWorkload implements Workload {
    static final String TOPIC = "chaos-group";
    static final String GROUP = "chaos";

    /** Longer than a fault, and short enough that an interrupted run ends. */
    static final String API_TIMEOUT_MS = "20000";

    private static final List<TopicPartition> PARTITIONS = IntStream.range(0, 4)
            .mapToObj(index -> new TopicPartition(TOPIC, index))
            .toList();
    private static final Duration WRITE_INTERVAL = Duration.ofMillis(50);
    private static final Duration OBSERVE_INTERVAL = Duration.ofMillis(100);
    private static final Duration START_TIMEOUT = Duration.ofMinutes(1);

    /** How long each kind of member stays. The times differ, so that joins, leaves and faults overlap in many ways. */
    private static final Map<CheckedMember.Habit, Duration> TERMS = Map.of(
            CheckedMember.Habit.COMMITS_BY_HAND, Duration.ofMillis(7_300),
            CheckedMember.Habit.COMMITS_AUTOMATICALLY, Duration.ofMillis(3_100),
            CheckedMember.Habit.STALLS, Duration.ofMillis(5_900));

    private @Nullable Running running;

    @Override
    public List<NewTopic> topics() {
        return List.of(NewTopic.named(TOPIC)
                .withPartitions(PARTITIONS.size())
                .withReplicationFactor(3)
                .withSettings(Map.of("cleanup.policy", "delete", "retention.ms", "-1", "retention.bytes", "-1")));
    }

    @Override
    public Set<String> groups() {
        return Set.of(GROUP);
    }

    @Override
    public void start(Site site) throws IOException, InterruptedException {
        running = new Running(site);
        running.start();
    }

    @Override
    public void finish(Duration patience) throws InterruptedException {
        Objects.requireNonNull(running).finish(patience);
    }

    @Override
    public void check(FinalLogs logs) throws IOException {
        for (TopicPartition partition : PARTITIONS) {
            var end = new AtomicLong();
            logs.forEachRecord(partition, record -> end.set(record.offset() + 1));
            Objects.requireNonNull(running).checker.onFinished(partition, end.get());
        }
    }

    @Override
    public void close() throws IOException {
        if (running != null) {
            running.close();
        }
    }

    private static final class Running {
        final Site site;
        final GroupChecker checker;
        final HistoryFile events;
        final Producer producer;
        final Admin admin;
        final AtomicInteger lastMember = new AtomicInteger();
        final List<MemberSlot> slots = new ArrayList<>();
        final List<Worker> workers = new ArrayList<>();
        volatile boolean writing = true;
        volatile Map<TopicPartition, Long> observed = Map.of();

        Running(Site site) throws IOException {
            this.site = site;
            this.checker = new GroupChecker(site.history().verdict());
            this.events = HistoryFile.create(site.directory().resolve("group.csv"), "ms,member,event,partitions");
            this.producer = Producer.create(site.clientSettings());
            this.admin = Admin.create(site.settingsWith(Map.of("default.api.timeout.ms", API_TIMEOUT_MS)));
        }

        void start() throws InterruptedException {
            workers.add(Worker.start("group-producer", this::write));
            workers.add(Worker.start("group-observer", this::observe));
            TERMS.forEach((habit, term) -> {
                var slot = new MemberSlot(
                        () -> new CheckedMember(lastMember.incrementAndGet(), habit, site, checker, events), term);
                slots.add(slot);
                workers.add(Worker.start("group-member", slot::step));
            });
            if (!Await.within(START_TIMEOUT, () -> observed.size() == PARTITIONS.size())) {
                throw new CommandFailure("The group commits nothing, before any fault. The brokers' logs may say why.");
            }
        }

        /** Whether a record is stored is the other workload's concern. This one needs only a log that grows. */
        synchronized void send() {
            for (int partition = 0; writing && partition < PARTITIONS.size(); partition++) {
                producer.send(ProducerRecord.of(TOPIC, new byte[0]).withPartition(partition));
            }
        }

        void write() {
            send();
            LockSupport.parkNanos(WRITE_INTERVAL.toNanos());
        }

        void observe() {

            try {
                Map<TopicPartition, Long> offsets = admin.committedOffsets(GROUP);
                offsets.forEach(checker::onObserved);
                observed = offsets;
            } catch (TidelineException e) {
                checker.onError(0, e);
            }
            LockSupport.parkNanos(OBSERVE_INTERVAL.toNanos());
        }

        void finish(Duration patience) throws InterruptedException {
            synchronized (this) {
                writing = false;
            }
            producer.close(patience);
            Verdict verdict = site.history().verdict();
            try (Consumer consumer =
                    Consumer.create(site.settingsWith(Map.of("default.api.timeout.ms", API_TIMEOUT_MS)))) {
                Map<TopicPartition, Long> ends = consumer.endOffsets(PARTITIONS);
                if (!Await.within(patience, () -> observed.equals(ends))) {
                    verdict.violated(
                            Check.NO_CONVERGENCE,
                            "The group is at %s, and not at the ends, %s.".formatted(observed, ends));
                }
            } catch (TidelineException e) {
                verdict.violated(Check.NO_CONVERGENCE, "The group's topic has no ends: " + e.getMessage());
            }
            stop();
        }

        void stop() {
            workers.forEach(Worker::stop);
            workers.clear();
            slots.forEach(MemberSlot::close);
        }

        void close() throws IOException {
            try (events;
                    admin) {
                stop();
                producer.close(Duration.ZERO);
            }
        }
    }
}
