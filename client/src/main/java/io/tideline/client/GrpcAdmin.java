package io.tideline.client;

import io.tideline.client.internal.admin.AccessAdmin;
import io.tideline.client.internal.admin.ClusterAdmin;
import io.tideline.client.internal.admin.GroupAdmin;
import io.tideline.client.internal.admin.MirrorAdmin;
import io.tideline.client.internal.admin.TopicAdmin;
import io.tideline.client.internal.admin.TransactionAdmin;
import io.tideline.client.internal.cluster.ClusterConnection;
import io.tideline.client.internal.cluster.ConnectionSettings;
import io.tideline.client.internal.cluster.MetadataLookups;
import io.tideline.internal.AclEntry;
import io.tideline.internal.ChangeRequest;
import io.tideline.internal.PartitionMove;
import io.tideline.internal.PlanMovesRequest;
import io.tideline.internal.RecoverRequest;
import io.tideline.internal.Service;
import io.tideline.v1.AlterTopicRequest;
import io.tideline.v1.CreateTopicRequest;
import io.tideline.v1.GetMetadataRequest;
import io.tideline.v1.TrimPartitionRequest;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/** The {@link Admin} implementation, which adapts the classes of {@code internal.admin} to the public types. */
final class GrpcAdmin implements Admin {
    private final ClusterConnection cluster;
    private final MetadataLookups lookups;
    private final TopicAdmin topics;
    private final GroupAdmin groups;
    private final TransactionAdmin transactions;
    private final ClusterAdmin operations;
    private final AccessAdmin access;

    GrpcAdmin(Map<String, String> settings) {
        cluster = new ClusterConnection(
                ConnectionSettings.from(ConnectionSettings.plus("admin").parse(settings)));
        lookups = new MetadataLookups(cluster);
        topics = new TopicAdmin(cluster);
        groups = new GroupAdmin(cluster);
        transactions = new TransactionAdmin(cluster);
        operations = new ClusterAdmin(cluster);
        access = new AccessAdmin(cluster);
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
    public void increasePartitions(String topic, int count) {
        var growth = ChangeRequest.GrowTopic.newBuilder().setTopic(topic).setPartitions(count);
        PublicExceptions.run(() -> operations.change(ChangeRequest.newBuilder().setGrowTopic(growth)));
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
    public ClusterHealth describeHealth() {
        return new ClusterHealth(PublicExceptions.call(operations::health));
    }

    @Override
    public ClusterHealth clearIncidents() {
        return new ClusterHealth(PublicExceptions.call(operations::clearIncidents));
    }

    @Override
    public Optional<String> drain(int broker) {
        return PublicExceptions.call(() -> operations.drain(broker));
    }

    @Override
    public void undrain(int broker) {
        PublicExceptions.run(() -> operations.setService(broker, Service.IN_SERVICE));
    }

    @Override
    public List<ReplicaMove> planRebalance() {
        return moves(() -> operations.plan(PlanMovesRequest.newBuilder().setRebalance(true)));
    }

    @Override
    public List<ReplicaMove> planReplicationFactor(String topic, int replicationFactor) {
        var goal = PlanMovesRequest.Replicate.newBuilder().setTopic(topic).setReplicationFactor(replicationFactor);
        return moves(() -> operations.plan(PlanMovesRequest.newBuilder().setReplicate(goal)));
    }

    @Override
    public List<ReplicaMove> planDecommission(int broker) {
        return moves(() -> operations.plan(PlanMovesRequest.newBuilder().setEvacuateBroker(broker)));
    }

    @Override
    public List<ReplicaMove> planCancellation() {
        return moves(() -> operations.plan(PlanMovesRequest.newBuilder().setCancel(true)));
    }

    @Override
    public void startMoves(List<ReplicaMove> moves, OptionalLong bytesPerSecond) {
        PublicExceptions.run(() ->
                operations.startMoves(moves.stream().map(ReplicaMove::toProto).toList(), bytesPerSecond));
    }

    @Override
    public void awaitMoves(java.util.function.Consumer<ClusterHealth> progress) {
        PublicExceptions.run(() -> operations.await(
                health -> health.cluster().getMoving().getCount() == 0,
                health -> progress.accept(new ClusterHealth(health))));
    }

    @Override
    public List<ReplicaMove> decommission(int broker) {
        return moves(() -> operations.decommission(broker));
    }

    private static List<ReplicaMove> moves(PublicExceptions.Call<List<PartitionMove>> plan) {
        return PublicExceptions.call(plan).stream().map(ReplicaMove::of).toList();
    }

    @Override
    public int awaitReleased(int broker) {
        return PublicExceptions.call(() -> operations.awaitReleased(broker));
    }

    @Override
    public List<Integer> electUncleanly(String topic, Collection<Integer> partitions) {
        var election = ChangeRequest.ElectUncleanly.newBuilder().setTopic(topic).addAllPartitions(partitions);
        return PublicExceptions.call(() -> operations
                .change(ChangeRequest.newBuilder().setElectUncleanly(election))
                .getLeaderlessList());
    }

    @Override
    public List<LiveSetting> listBrokerSettings() {
        return LiveSetting.allIn(PublicExceptions.call(operations::describeSettings));
    }

    @Override
    public void alterBrokerSettings(Map<String, String> set, Set<String> unset) {
        PublicExceptions.run(() -> operations.alterSettings("", set, unset));
    }

    @Override
    public void alterBrokerSettings(int broker, Map<String, String> set, Set<String> unset) {
        PublicExceptions.run(() -> operations.alterSettings(Integer.toString(broker), set, unset));
    }

    @Override
    public RecoveryDescription planRecovery(Collection<Integer> without) {
        return recover(without, false);
    }

    @Override
    public RecoveryDescription recover(Collection<Integer> without) {
        return recover(without, true);
    }

    private RecoveryDescription recover(Collection<Integer> without, boolean execute) {
        var request = RecoverRequest.newBuilder().setExecute(execute).addAllWithout(without);
        return new RecoveryDescription(PublicExceptions.call(() -> operations.recover(request.build())));
    }

    @Override
    public AccessDescription describeAccess() {
        return new AccessDescription(PublicExceptions.call(access::describe));
    }

    @Override
    public void setPassword(String user, String password) {
        PublicExceptions.run(() -> access.setPassword(user, password));
    }

    @Override
    public void deleteUser(String user) {
        PublicExceptions.run(() -> access.deleteUser(user));
    }

    @Override
    public void createAcls(Collection<AclBinding> acls) {
        PublicExceptions.run(() -> access.changeAcls(entriesOf(acls), List.of()));
    }

    @Override
    public void deleteAcls(Collection<AclBinding> acls) {
        PublicExceptions.run(() -> access.changeAcls(List.of(), entriesOf(acls)));
    }

    private static List<AclEntry> entriesOf(Collection<AclBinding> acls) {
        return acls.stream().map(AclBinding::toEntry).toList();
    }

    @Override
    public Mirrors mirrors() {
        return new GrpcMirrors(new MirrorAdmin(cluster));
    }

    @Override
    public void close() {
        cluster.close();
    }
}
