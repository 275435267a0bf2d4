package io.tideline.cli.group;

import com.google.common.collect.Range;
import com.google.common.collect.Sets;
import io.tideline.client.Admin;
import io.tideline.client.Consumer;
import io.tideline.client.ConsumerRecord;
import io.tideline.client.GroupDescription;
import io.tideline.client.MemberDescription;
import io.tideline.client.PartitionDescription;
import io.tideline.client.PartitionOffsets;
import io.tideline.client.TidelineException;
import io.tideline.client.TopicPartition;
import io.tideline.testkit.console.Console;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The calculator of a group's lag. An unreachable partition is reported as unknown, and delays no other. */
record LagCalculator(Admin admin, Consumer consumer, Console console) {
    /** Only one record of each partition is wanted. */
    static final Map<String, String> CONSUMER_SETTINGS =
            Map.of("max.poll.records", "1", "max.partition.fetch.bytes", "1");

    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final Duration POLL_TIMEOUT = Duration.ofMillis(50);

    /** Returns the lag of each partition that the group has an offset for or has assigned. */
    List<Lag> of(GroupDescription group) {
        Map<TopicPartition, Long> offsets = admin.committedOffsets(group.name());
        Map<TopicPartition, MemberDescription> owners = new HashMap<>();
        group.members().forEach(member -> member.assignment().forEach(partition -> owners.put(partition, member)));
        List<TopicPartition> partitions = Sets.union(offsets.keySet(), owners.keySet()).stream()
                .sorted(Lag.ORDER)
                .toList();
        Map<TopicPartition, PartitionOffsets> logs = logsOf(partitions);

        Map<TopicPartition, Range<Long>> unread = new HashMap<>();
        offsets.forEach((partition, offset) -> {
            PartitionOffsets log = logs.get(partition);
            if (log != null) {
                long next = Math.min(Math.max(offset, log.logStartOffset()), log.highWatermark());
                unread.put(partition, Range.closedOpen(next, log.highWatermark()));
            }
        });
        Map<TopicPartition, Duration> ages = agesOf(unread);

        List<Lag> lags = new ArrayList<>();
        for (TopicPartition partition : partitions) {
            PartitionOffsets log = logs.get(partition);
            Range<Long> range = unread.get(partition);
            lags.add(new Lag(
                    partition,
                    offsets.get(partition),
                    log == null ? null : log.highWatermark(),
                    range == null ? null : range.upperEndpoint() - range.lowerEndpoint(),
                    ages.get(partition),
                    owners.get(partition)));
        }
        return lags;
    }

    private Map<TopicPartition, PartitionOffsets> logsOf(List<TopicPartition> partitions) {
        Map<TopicPartition, PartitionOffsets> logs = new HashMap<>();
        for (String topic :
                partitions.stream().map(TopicPartition::topic).distinct().toList()) {
            try {
                for (PartitionDescription each : admin.describeTopic(topic).partitions()) {
                    each.offsets().ifPresent(log -> logs.put(new TopicPartition(topic, each.partition()), log));
                }
            } catch (TidelineException e) {
                if (e.code() != TidelineException.Code.UNKNOWN_TOPIC_OR_PARTITION) {
                    throw e;
                }
                console.warn(String.valueOf(e.getMessage()));
            }
        }
        return logs;
    }

    private Map<TopicPartition, Duration> agesOf(Map<TopicPartition, Range<Long>> unread) {
        Map<TopicPartition, Duration> ages = new HashMap<>();
        consumer.assign(unread.keySet());
        unread.forEach((partition, range) -> consumer.seek(partition, range.lowerEndpoint()));
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (true) {
            // What is unread may be only markers, or offsets that compaction has emptied.
            unread.forEach((partition, range) -> {
                if (!range.contains(consumer.position(partition))) {
                    ages.putIfAbsent(partition, Duration.ZERO);
                }
            });
            if (ages.size() == unread.size() || System.nanoTime() - deadline >= 0) {
                return ages;
            }
            consumer.pause(ages.keySet());
            try {
                for (ConsumerRecord record : consumer.poll(POLL_TIMEOUT)) {
                    long millis = Math.max(0, System.currentTimeMillis() - record.timestamp());
                    ages.putIfAbsent(record.topicPartition(), Duration.ofMillis(millis));
                }
            } catch (TidelineException e) {
                console.warn("Some lag in seconds is not known. " + e.getMessage());
                return ages;
            }
        }
    }
}
