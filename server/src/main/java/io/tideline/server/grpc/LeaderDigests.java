package io.tideline.server.grpc;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.v1.GetMetadataRequest;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Hashes of the routing in one metadata image: the live brokers, and the leaders of the topics that it asks about. A
 * change to an ISR or to another topic leaves the digest as it is, and so wakes nobody. Not thread-safe.
 */
final class LeaderDigests {
    private final MetadataImage view;
    private final long ofBrokers;
    private final Map<String, Long> ofTopics = new HashMap<>();

    LeaderDigests(MetadataImage view) {
        this.view = view;
        Hasher hasher = newHasher();
        for (BrokerRegistration broker : view.liveBrokers()) {
            hasher.putLong(broker.epoch());
        }
        this.ofBrokers = hasher.hash().asLong();
    }

    /** @param visible topics that it rejects count as absent, or the digest would tell that they exist */
    long of(GetMetadataRequest request, Predicate<TopicImage> visible) {
        long digest = ofBrokers;
        for (String name : request.getAllTopics() ? view.topics().keySet() : request.getTopicsList()) {
            TopicImage topic = view.topics().get(name);
            if (topic != null && visible.test(topic)) {
                digest += ofTopics.computeIfAbsent(name, unseen -> of(topic));
            }
        }
        return digest;
    }

    /** Every change of leader raises the epoch. */
    private static long of(TopicImage topic) {
        Hasher hasher = newHasher().putUnencodedChars(topic.id().toString());
        topic.partitions().forEach(state -> hasher.putInt(state.leaderEpoch()));
        return hasher.hash().asLong();
    }

    private static Hasher newHasher() {
        return Hashing.murmur3_128().newHasher();
    }
}
