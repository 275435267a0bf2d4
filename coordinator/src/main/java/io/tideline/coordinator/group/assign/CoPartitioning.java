package io.tideline.coordinator.group.assign;

import io.tideline.model.TopicId;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;

/**
 * The range assignor, which co-partitions topics. Topics with the same subscribers and partition count form a family,
 * whose partition numbers are spread as if it were one topic. That keeps the assignment sticky too.
 */
final class CoPartitioning {
    private record Family(BitSet subscribers, int partitions) {}

    private CoPartitioning() {}

    static List<NavigableSet<PartitionId>> of(List<Claim> claims) {
        Map<Family, List<TopicId>> families = new LinkedHashMap<>();
        Audiences.of(claims)
                .forEach((topic, subscribers) -> families.computeIfAbsent(
                                new Family(subscribers, topic.partitions()), first -> new ArrayList<>())
                        .add(topic.id()));
        Map<TopicId, TopicId> heads = new HashMap<>();
        families.values().forEach(topics -> topics.forEach(topic -> heads.put(topic, topics.get(0))));

        List<Map<TopicId, List<PartitionId>>> previous = new ArrayList<>();
        List<NavigableSet<PartitionId>> result = new ArrayList<>();
        for (Claim claim : claims) {
            previous.add(byHead(claim, heads));
            result.add(new TreeSet<>());
        }
        families.forEach((family, topics) -> {
            TopicShape head = new TopicShape(topics.get(0), family.partitions());
            List<Integer> members = family.subscribers().stream().boxed().toList();
            List<NavigableSet<PartitionId>> shares = EvenSpread.of(members.stream()
                    .map(member -> new Claim(List.of(head), previous.get(member).getOrDefault(head.id(), List.of())))
                    .toList());
            for (int i = 0; i < members.size(); i++) {
                NavigableSet<PartitionId> partitions = result.get(members.get(i));
                for (PartitionId number : shares.get(i)) {
                    topics.forEach(topic -> partitions.add(new PartitionId(topic, number.partition())));
                }
            }
        });
        return result;
    }

    /** A member's previous partitions, with the first topic of each family standing for all of it. */
    private static Map<TopicId, List<PartitionId>> byHead(Claim claim, Map<TopicId, TopicId> heads) {
        Map<TopicId, List<PartitionId>> byHead = new HashMap<>();
        for (PartitionId id : claim.previous()) {
            TopicId head = heads.get(id.topic());
            if (head != null) {
                byHead.computeIfAbsent(head, first -> new ArrayList<>()).add(new PartitionId(head, id.partition()));
            }
        }
        return byHead;
    }
}
