package io.tideline.benchmarks;

import io.tideline.testkit.console.CommandFailure;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Kafka's admin client, which serves for both systems. Each call connects afresh, so none waits out a backoff. */
record KafkaAdmin(String bootstrap) {
    void createTopic(String name, int partitions, Map<String, String> settings) throws InterruptedException {
        var topic = new NewTopic(name, partitions, (short) BenchmarkWorkload.REPLICAS).configs(settings);
        ask(admin -> admin.createTopics(List.of(topic)).all());
    }

    /** Empty if the broker that answers has not heard of the topic yet. */
    List<TopicPartitionInfo> partitionsOf(String topic) throws InterruptedException {
        try {
            return ask(admin -> admin.describeTopics(List.of(topic))
                            .topicNameValues()
                            .get(topic))
                    .partitions();
        } catch (CommandFailure e) {
            if (e.getCause() instanceof UnknownTopicOrPartitionException) {
                return List.of();
            }
            throw e;
        }
    }

    /** Runs the preferred leader election that both systems would run later. Returns false if none was needed. */
    boolean electPreferredLeaders(String topic) throws InterruptedException {
        Set<TopicPartition> displaced = partitionsOf(topic).stream()
                .filter(partition -> !partition.replicas().get(0).equals(partition.leader()))
                .map(partition -> new TopicPartition(topic, partition.partition()))
                .collect(Collectors.toSet());
        if (!displaced.isEmpty()) {
            ask(admin -> admin.electLeaders(ElectionType.PREFERRED, displaced).partitions());
        }
        return !displaced.isEmpty();
    }

    /** The client's default backoff of up to a second would be added to the time that a broker takes to start. */
    private Map<String, Object> settings() {
        return Map.of("bootstrap.servers", bootstrap, "reconnect.backoff.max.ms", "50", "retry.backoff.max.ms", "100");
    }

    <T> T ask(Function<Admin, KafkaFuture<T>> request) throws InterruptedException {
        try (Admin admin = Admin.create(settings())) {
            return request.apply(admin).get();
        } catch (ExecutionException e) {
            Throwable cause = e.getCause() == null ? e : e.getCause();
            throw new CommandFailure("An admin request failed: " + cause, cause);
        }
    }
}
