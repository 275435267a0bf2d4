package io.tideline.it.stored;

import com.google.errorprone.annotations.FormatMethod;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.config.ConfigResource;

/**
 * What clients can see of a cluster, one fact to a line. The inventories of past releases are kept, so the wording of a
 * line can never change.
 *
 * <p>Transactional ids are left out: they expire after 25 days at the most.
 */
final class Inventory {
    private final Set<String> facts = new TreeSet<>();
    private final OpenedCluster cluster;
    private final Admin admin;

    private Inventory(OpenedCluster cluster, Admin admin) {
        this.cluster = cluster;
        this.admin = admin;
    }

    static Set<String> of(OpenedCluster cluster) throws Exception {
        try (Admin admin = cluster.admin()) {
            var inventory = new Inventory(cluster, admin);
            inventory.add("cluster %s", admin.describeCluster().clusterId().get());
            List<TopicPartition> partitions = inventory.addTopics();
            inventory.addRecords(partitions, "read_uncommitted");
            inventory.addRecords(partitions, "read_committed");
            inventory.addProducers(partitions);
            inventory.addGroups();
            inventory.addAccess();
            return inventory.facts;
        }
    }

    private List<TopicPartition> addTopics() throws Exception {
        List<TopicPartition> partitions = new ArrayList<>();
        for (var topic : admin.describeTopics(admin.listTopics().names().get())
                .allTopicNames()
                .get()
                .values()) {
            add(
                    "topic %s has the id %s and %d partitions",
                    topic.name(), topic.topicId(), topic.partitions().size());
            topic.partitions().forEach(each -> partitions.add(new TopicPartition(topic.name(), each.partition())));
            var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic.name());
            admin.describeConfigs(List.of(resource)).all().get().get(resource).entries().stream()
                    .filter(setting -> setting.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG)
                    .forEach(setting -> add("topic %s sets %s=%s", topic.name(), setting.name(), setting.value()));
        }
        return partitions;
    }

    private void addRecords(List<TopicPartition> partitions, String isolation) {
        for (var record : cluster.read(partitions, isolation)) {
            List<String> headers = Stream.of(record.headers().toArray())
                    .map(header -> header.key() + ":" + (header.value() == null ? null : header.value().length))
                    .toList();
            add(
                    "%s %s-%d@%02d: epoch %d, time %d, %s=%s %s",
                    isolation,
                    record.topic(),
                    record.partition(),
                    record.offset(),
                    record.leaderEpoch().orElseThrow(),
                    record.timestamp(),
                    record.key(),
                    record.value(),
                    headers);
        }
    }

    /** The open transaction's producer is left out: its epoch rises when it times out. */
    private void addProducers(List<TopicPartition> partitions) throws Exception {
        admin.describeProducers(partitions)
                .all()
                .get()
                .forEach((partition, state) -> state.activeProducers().stream()
                        .filter(producer -> !partition.topic().equals(SampleWriter.UNFINISHED))
                        .forEach(producer -> add(
                                "producer %d of %s-%d: epoch %d, sequence %d",
                                producer.producerId(),
                                partition.topic(),
                                partition.partition(),
                                producer.producerEpoch(),
                                producer.lastSequence())));
    }

    private void addGroups() throws Exception {
        for (var group : admin.listGroups().all().get()) {
            add(
                    "group %s has the protocol %s",
                    group.groupId(), group.type().orElseThrow().name());
            admin.listConsumerGroupOffsets(group.groupId())
                    .partitionsToOffsetAndMetadata()
                    .get()
                    .forEach((partition, committed) -> add(
                            "group %s is at %s-%d@%d '%s'",
                            group.groupId(),
                            partition.topic(),
                            partition.partition(),
                            committed.offset(),
                            committed.metadata()));
        }
    }

    private void addAccess() throws Exception {
        admin.describeUserScramCredentials()
                .all()
                .get()
                .forEach((user, description) -> description
                        .credentialInfos()
                        .forEach(credential -> add(
                                "user %s has %s", user, credential.mechanism().name())));
        for (var acl : admin.describeAcls(AclBindingFilter.ANY).values().get()) {
            add(
                    "acl %s %s from %s: %s on %s %s %s",
                    acl.entry().permissionType(),
                    acl.entry().principal(),
                    acl.entry().host(),
                    acl.entry().operation(),
                    acl.pattern().patternType(),
                    acl.pattern().resourceType(),
                    acl.pattern().name());
        }
    }

    @FormatMethod
    private void add(String format, Object... values) {
        facts.add(String.format(Locale.ROOT, format, values));
    }
}
