package io.tideline.client;

import io.tideline.client.internal.admin.GroupAdmin;
import io.tideline.client.internal.admin.TopicAdmin;
import io.tideline.client.internal.admin.TransactionAdmin;
import io.tideline.client.internal.cluster.ClusterConnection;
import io.tideline.client.internal.cluster.ConnectionSettings;
import io.tideline.client.internal.cluster.MetadataLookups;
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
    private final ClusterConnection cluster;
    private final MetadataLookups lookups;
    private final TopicAdmin topics;
    private final GroupAdmin groups;
    private final TransactionAdmin transactions;

    GrpcAdmin(Map<String, String> settings) {
        cluster = new ClusterConnection(
                ConnectionSettings.from(ConnectionSettings.plus("admin").parse(settings)));
        lookups = new MetadataLookups(cluster);
        topics = new TopicAdmin(cluster);
        groups = new GroupAdmin(cluster);
        transactions = new TransactionAdmin(cluster);
    }

    @Override
    public TopicDescription createTopic(NewTopic topic) {
        var request = CreateTopicRequest.newBuilder().setName(topic.name()).putAllSettings(topic.settings());
        topic.partitions().ifPresent(request::setPartitions);
        topic.replicationFactor().ifPresent(request::setReplicationFactor);
        return describe(PublicExceptions.call(() -> topics.create(request.build())));
    }

    @Override
    public List<TopicDescription> listTopics() {
        var everything = GetMetadataRequest.newBuilder().setAllTopics(true).build();
        return PublicExceptions.call(() -> lookups.metadata(everything)).getTopicsList().stream()
                .map(topic -> new TopicDescription(topic, Map.of()))
                .sorted(Comparator.comparing(TopicDescription::name))
                .toList();
    }

    @Override
    public TopicDescription describeTopic(String name) {
        return describe(PublicExceptions.call(() -> topics.describe(name)));
    }

    private static TopicDescription describe(TopicAdmin.Described described) {
        return new TopicDescription(described.topic(), described.offsets());
    }

    @Override
    public void alterTopic(String name, Map<String, String> set, Set<String> unset) {
        var request =
                AlterTopicRequest.newBuilder().setName(name).putAllSet(set).addAllUnset(unset);
        PublicExceptions.run(() -> topics.alter(request.build()));
    }

    @Override
    public void deleteTopic(String name) {
        PublicExceptions.run(() -> topics.delete(name));
    }

    @Override
    public long trim(TopicPartition partition, long offset) {
        return PublicExceptions.call(
                () -> topics.trim(trimOf(partition).setOffset(offset).build()));
    }

    @Override
    public long trim(TopicPartition partition) {
        return PublicExceptions.call(() -> topics.trim(trimOf(partition).build()));
    }

    private static TrimPartitionRequest.Builder trimOf(TopicPartition partition) {
        return TrimPartitionRequest.newBuilder().setTopic(partition.topic()).setPartition(partition.partition());
    }

    @Override
    public List<GroupDescription> listGroups() {
        return PublicExceptions.call(groups::list).stream()
                .map(group -> new GroupDescription(group, List.of()))
                .toList();
    }

    @Override
    public GroupDescription describeGroup(String group) {
        var described = PublicExceptions.call(() -> groups.describe(group));
        return new GroupDescription(described.getSummary(), described.getMembersList());
    }

    @Override
    public Map<TopicPartition, Long> committedOffsets(String group) {
        return PartitionNames.byPartition(PublicExceptions.call(() -> groups.offsets(group)));
    }

    @Override
    public void setOffsets(String group, Map<TopicPartition, Long> offsets) {
        PublicExceptions.run(() -> groups.setOffsets(group, PartitionNames.byName(offsets)));
    }

    @Override
    public void deleteGroup(String group) {
        PublicExceptions.run(() -> groups.delete(group));
    }

    @Override
    public List<TransactionDescription> listTransactions() {
        return PublicExceptions.call(transactions::list).stream()
                .map(summary -> new TransactionDescription(summary, List.of()))
                .toList();
    }

    @Override
    public TransactionDescription describeTransaction(String transactionalId) {
        var described = PublicExceptions.call(() -> transactions.describe(transactionalId));
        return new TransactionDescription(described.getSummary(), described.getPartitionsList());
    }

    @Override
    public boolean abortTransaction(String transactionalId) {
        return PublicExceptions.call(() -> transactions.abort(transactionalId));
    }

    @Override
    public ClusterDescription describeCluster() {
        return new ClusterDescription(
                PublicExceptions.call(() -> lookups.metadata(GetMetadataRequest.getDefaultInstance())));
    }

    @Override
    public void close() {
        cluster.close();
    }
}
