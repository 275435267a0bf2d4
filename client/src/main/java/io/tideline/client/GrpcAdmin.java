package io.tideline.client;

import io.tideline.client.internal.admin.GroupAdmin;
import io.tideline.client.internal.admin.TopicAdmin;
import io.tideline.client.internal.admin.TransactionAdmin;
import io.tideline.client.internal.cluster.Cluster;
import io.tideline.client.internal.cluster.ConnectionSettings;
import io.tideline.client.internal.cluster.Lookups;
import io.tideline.v1.AlterTopicRequest;
import io.tideline.v1.CreateTopicRequest;
import io.tideline.v1.GetMetadataRequest;
import io.tideline.v1.TrimPartitionRequest;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The {@link Admin} implementation, over {@link TopicAdmin}, {@link GroupAdmin} and {@link TransactionAdmin}. */
final class GrpcAdmin implements Admin {
    private final Cluster cluster;
    private final Lookups lookups;
    private final TopicAdmin topics;
    private final GroupAdmin groups;
    private final TransactionAdmin transactions;

    GrpcAdmin(Map<String, String> settings) {
        cluster = new Cluster(
                ConnectionSettings.from(ConnectionSettings.plus("admin").parse(settings)));
        lookups = new Lookups(cluster);
        topics = new TopicAdmin(cluster);
        groups = new GroupAdmin(cluster);
        transactions = new TransactionAdmin(cluster);
    }

    @Override
    public TopicDescription createTopic(NewTopic topic) {
        var request = CreateTopicRequest.newBuilder().setName(topic.name()).putAllSettings(topic.settings());
        topic.partitions().ifPresent(request::setPartitions);
        topic.replicationFactor().ifPresent(request::setReplicationFactor);
        return describe(Errors.call(() -> topics.create(request.build())));
    }

    @Override
    public List<TopicDescription> listTopics() {
        var everything = GetMetadataRequest.newBuilder().setAllTopics(true).build();
        return Errors.call(() -> lookups.metadata(everything)).getTopicsList().stream()
                .map(topic -> new TopicDescription(topic, Map.of()))
                .sorted(Comparator.comparing(TopicDescription::name))
                .toList();
    }

    @Override
    public TopicDescription describeTopic(String name) {
        return describe(Errors.call(() -> topics.describe(name)));
    }

    private static TopicDescription describe(TopicAdmin.Described described) {
        return new TopicDescription(described.topic(), described.offsets());
    }

    @Override
    public void alterTopic(String name, Map<String, String> set, Set<String> unset) {
        var request =
                AlterTopicRequest.newBuilder().setName(name).putAllSet(set).addAllUnset(unset);
        Errors.run(() -> topics.alter(request.build()));
    }

    @Override
    public void deleteTopic(String name) {
        Errors.run(() -> topics.delete(name));
    }

    @Override
    public long trim(TopicPartition partition, long offset) {
        return Errors.call(() -> topics.trim(trimOf(partition).setOffset(offset).build()));
    }

    @Override
    public long trim(TopicPartition partition) {
        return Errors.call(() -> topics.trim(trimOf(partition).build()));
    }

    private static TrimPartitionRequest.Builder trimOf(TopicPartition partition) {
        return TrimPartitionRequest.newBuilder().setTopic(partition.topic()).setPartition(partition.partition());
    }

    @Override
    public List<GroupDescription> listGroups() {
        return Errors.call(groups::list).stream()
                .map(group -> new GroupDescription(group, List.of()))
                .toList();
    }

    @Override
    public GroupDescription describeGroup(String group) {
        var described = Errors.call(() -> groups.describe(group));
        return new GroupDescription(described.getSummary(), described.getMembersList());
    }

    @Override
    public Map<TopicPartition, Long> committedOffsets(String group) {
        return Partitions.byPartition(Errors.call(() -> groups.offsets(group)));
    }

    @Override
    public void setOffsets(String group, Map<TopicPartition, Long> offsets) {
        Errors.run(() -> groups.setOffsets(group, Partitions.byName(offsets)));
    }

    @Override
    public void deleteGroup(String group) {
        Errors.run(() -> groups.delete(group));
    }

    @Override
    public List<TransactionDescription> listTransactions() {
        return Errors.call(transactions::list).stream()
                .map(summary -> new TransactionDescription(summary, List.of()))
                .toList();
    }

    @Override
    public TransactionDescription describeTransaction(String transactionalId) {
        var described = Errors.call(() -> transactions.describe(transactionalId));
        return new TransactionDescription(described.getSummary(), described.getPartitionsList());
    }

    @Override
    public boolean abortTransaction(String transactionalId) {
        return Errors.call(() -> transactions.abort(transactionalId));
    }

    @Override
    public ClusterDescription describeCluster() {
        return new ClusterDescription(Errors.call(() -> lookups.metadata(GetMetadataRequest.getDefaultInstance())));
    }

    @Override
    public void close() {
        cluster.close();
    }
}
