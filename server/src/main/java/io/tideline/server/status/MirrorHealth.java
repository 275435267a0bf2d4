package io.tideline.server.status;

import io.tideline.model.PartitionName;
import io.tideline.server.mirror.BrokerMirrors;
import io.tideline.v1.MirrorPartitionStatus;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What one broker knows to be wrong with the mirrors, in sentences for an operator. Any thread may call it. */
public record MirrorHealth(BrokerMirrors mirrors) {
    private static final int MAX_SENTENCES = 10;
    private static final int NAMES_IN_SENTENCE = 5;

    /** Partitions that have the same problem share a sentence. Those that have stopped or were promoted come first. */
    public static List<String> problemsIn(Collection<MirrorPartitionStatus> statuses) {
        Map<String, List<String>> partitionsByProblem = new LinkedHashMap<>();
        statuses.stream()
                .filter(status -> !status.getProblem().isEmpty())
                .sorted(Comparator.comparing(MirrorPartitionStatus::getState)
                        .reversed()
                        .thenComparing(MirrorPartitionStatus::getTopic)
                        .thenComparing(MirrorPartitionStatus::getPartition))
                .forEach(status -> partitionsByProblem
                        .computeIfAbsent(describe(status), first -> new ArrayList<>())
                        .add(new PartitionName(status.getTopic(), status.getPartition()).toString()));
        List<String> sentences = new ArrayList<>();
        partitionsByProblem.entrySet().stream()
                .limit(MAX_SENTENCES)
                .forEach(shared -> sentences.add(someOf(shared.getValue()) + ": " + shared.getKey()));
        if (partitionsByProblem.size() > MAX_SENTENCES) {
            sentences.add("More partitions have problems. 'mirror status --format json' shows each.");
        }
        return sentences;
    }

    /** Empty unless this broker leads the partition, and a mirror has it. */
    Optional<MirrorPartitionStatus> statusOf(PartitionName partition) {
        return mirrors.fetchers().statusOf(partition);
    }

    /** The problems of the partitions that this broker leads and, on the controller, those with topics, ACLs and offsets. */
    List<String> problemsOf(String mirror) {
        List<String> problems = problemsIn(mirrors.fetchers().statuses(mirror).values());
        mirrors.sync().statusOf(mirror).ifPresent(status -> problems.addAll(status.problems()));
        return problems;
    }

    private static String describe(MirrorPartitionStatus status) {
        boolean stopped = status.getState() == MirrorPartitionStatus.State.STATE_STOPPED;
        return (stopped ? "Copying has stopped. " : "") + status.getProblem();
    }

    /** The first few names, for a sentence. */
    public static String someOf(List<String> names) {
        return names.size() <= NAMES_IN_SENTENCE
                ? String.join(", ", names)
                : "%s and %d more"
                        .formatted(
                                String.join(", ", names.subList(0, NAMES_IN_SENTENCE)),
                                names.size() - NAMES_IN_SENTENCE);
    }
}
