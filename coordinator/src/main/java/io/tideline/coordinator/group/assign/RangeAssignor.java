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
final class RangeAssignor {
    private record Family(BitSet subscribers, int partitions) {}

    private RangeAssignor() {}

    static List<NavigableSet<TopicIdPartition>> of(List<MemberSubscription> subscriptions) {
        Map<Family, List<TopicId>> families = new LinkedHashMap<>();
        SubscribersByTopic.of(subscriptions)
                .forEach((topic, subscribers) -> families.computeIfAbsent(
                                new Family(subscribers, topic.partitions()), first -> new ArrayList<>())
                        .add(topic.id()));
        Map<TopicId, TopicId> heads = new HashMap<>();
        families.values().forEach(topics -> topics.forEach(topic -> heads.put(topic, topics.get(0))));

        List<Map<TopicId, List<TopicIdPartition>>> previous = new ArrayList<>();
        List<NavigableSet<TopicIdPartition>> result = new ArrayList<>();
        for (MemberSubscription subscription : subscriptions) {
            previous.add(byHead(subscription, heads));
            result.add(new TreeSet<>());
        }
        families.forEach((family, topics) -> {
            AssignableTopic head = new AssignableTopic(topics.get(0), family.partitions());
            List<Integer> members = family.subscribers().stream().boxed().toList();
            List<NavigableSet<TopicIdPartition>> shares = UniformAssignor.of(members.stream()
                    .map(member -> new MemberSubscription(
                            List.of(head), previous.get(member).getOrDefault(head.id(), List.of())))
                    .toList());
            for (int i = 0; i < members.size(); i++) {
                NavigableSet<TopicIdPartition> partitions = result.get(members.get(i));
                for (TopicIdPartition number : shares.get(i)) {
                    topics.forEach(topic -> partitions.add(new TopicIdPartition(topic, number.partition())));
                }
            }
        });
        return result;
    }

    /** A member's previous partitions, with the first topic of each family standing for all of it. */
    private static Map<TopicId, List<TopicIdPartition>> byHead(
            MemberSubscription subscription, Map<TopicId, TopicId> heads) {
        Map<TopicId, List<TopicIdPartition>> byHead = new HashMap<>();
        for (TopicIdPartition id : subscription.previous()) {
            TopicId head = heads.get(id.topic());
            if (head != null) {
                byHead.computeIfAbsent(head, first -> new ArrayList<>())
                        .add(new TopicIdPartition(head, id.partition()));
            }
        }
        return byHead;
    }
}
