package io.tideline.chaos.review;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.tideline.chaos.history.History;
import io.tideline.chaos.history.Timeline;
import io.tideline.chaos.history.UserTopics;
import io.tideline.chaos.workload.FinalLogs;
import io.tideline.log.format.CorruptLogException;
import io.tideline.log.inspect.StoredLog;
import io.tideline.record.RecordCursor;
import io.tideline.server.produce.LeaderAckNotices;
import io.tideline.server.topic.InternalTopic;
import io.tideline.testkit.console.CommandFailure;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The reader of a stopped cluster's files that makes a {@link ClientReview}. It serves once. */
public final class ClientReviewer {
    private static final int MAX_GROUPS = 100;
    /** A record can be made this long before the fault that it meets, or be sent again this long after. */
    private static final long SLACK_MS = 500;

    private final History history;
    private final FinalLogs logs;
    private final List<Timeline.Strike> strikes;
    private final List<ClientReview.ReviewedTopic> topics = new ArrayList<>();
    private final Map<String, GroupReview> groups = new TreeMap<>();
    private final List<ClientWarning> warnings = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();
    private boolean tooManyGroups;

    public ClientReviewer(History history, FinalLogs logs) {
        this.history = history;
        this.logs = logs;
        this.strikes = history.timeline().strikes();
    }

    /**
     * @param brokerLogs the files that the brokers logged to
     * @param ownGroups the groups of the run's own workloads
     */
    public ClientReview review(List<Path> brokerLogs, Set<String> ownGroups, Path scratch) throws IOException {
        Set<String> weaklyAcked = new HashSet<>();
        for (Path file : brokerLogs) {
            try (Stream<String> lines = Files.lines(file, ISO_8859_1)) {
                lines.flatMap(line -> LeaderAckNotices.topicIn(line).stream()).forEach(weaklyAcked::add);
            }
        }
        for (UserTopics.Seen topic : history.userTopics().all()) {
            reviewSettings(topic, weaklyAcked.contains(topic.name()));
            reviewRecords(topic, scratch);
        }
        reviewGroups(ownGroups);
        if (history.userTopics().overflowed()) {
            notes.add("Only the first %d topics were looked at.".formatted(UserTopics.MAX_TOPICS));
        }
        if (tooManyGroups) {
            notes.add("Only the first %d groups were looked at.".formatted(MAX_GROUPS));
        }
        if (strikes.isEmpty()) {
            notes.add("The run ended before its first fault, so it shows nothing about failures.");
        }
        return new ClientReview(topics, List.copyOf(groups.values()), warnings, notes);
    }

    private void reviewSettings(UserTopics.Seen topic, boolean weaklyAcked) {
        String name = topic.name();
        if (weaklyAcked) {
            String text =
                    "Topic %s was written with acks=1 or acks=0, so a failover can lose its records. Set acks=all.";
            warnings.add(new ClientWarning("weak-acks", name, 1, text.formatted(name), List.of()));
        }
        if (topic.replicas() == 1) {
            String text = "Topic %s has one replica, so it is down whenever its broker is. Give it three.";
            warnings.add(new ClientWarning("one-replica", name, 1, text.formatted(name), List.of()));
        }
    }

    private void reviewRecords(UserTopics.Seen topic, Path scratch) throws IOException {
        long records = 0;
        String doubt;
        try {
            List<StoredLog> partitions = logs.partitionsOf(topic.name());
            var result = new DuplicateFinder(topic.name(), this::anyFaultBetween).search(partitions, scratch);
            records = result.records();
            warnings.addAll(result.warnings());
            doubt = partitions.isEmpty() ? "it was deleted" : result.doubt();
        } catch (CorruptLogException | NoSuchFileException e) {
            doubt = CommandFailure.explain(e);
        }
        topics.add(new ClientReview.ReviewedTopic(topic, records));
        if (!doubt.isEmpty()) {
            notes.add("Topic %s was not checked for duplicates: %s.".formatted(topic.name(), doubt));
        }
    }

    private boolean anyFaultBetween(long fromMs, long toMs) {
        return strikes.stream()
                .anyMatch(strike -> strike.startMs() - SLACK_MS <= history.msAt(toMs)
                        && history.msAt(fromMs) <= strike.endMs() + SLACK_MS);
    }

    private void reviewGroups(Set<String> ownGroups) throws IOException {
        try {
            for (StoredLog log : logs.partitionsOf(InternalTopic.OFFSETS.topicName())) {
                log.forEachCommittedRecord(record -> addToGroup(record, ownGroups), undecided -> {});
            }
        } catch (CorruptLogException | NoSuchFileException e) {
            notes.add("The groups' commits cannot be read to their end: " + CommandFailure.explain(e));
        }
        groups.values().forEach(group -> group.warning().ifPresent(warnings::add));
    }

    private void addToGroup(RecordCursor record, Set<String> ownGroups) {
        ByteBuffer key = ByteBuffer.wrap(Objects.requireNonNull(record.keyBytes()));
        String name = GroupReview.groupOf(key);
        if (ownGroups.contains(name)) {
            return;
        }
        if (groups.size() < MAX_GROUPS || groups.containsKey(name)) {
            groups.computeIfAbsent(name, GroupReview::new).add(key, record.value(), history.msAt(record.timestamp()));
        } else {
            tooManyGroups = true;
        }
    }
}
