package io.tideline.client.internal.admin;

import io.tideline.client.internal.cluster.Cluster;
import io.tideline.client.internal.cluster.Coordinator;
import io.tideline.client.internal.cluster.Failures;
import io.tideline.client.internal.cluster.Retry;
import io.tideline.client.internal.group.Committer;
import io.tideline.client.internal.group.GroupOffsets;
import io.tideline.model.Failure;
import io.tideline.model.PartitionName;
import io.tideline.v1.DeleteGroupRequest;
import io.tideline.v1.DeleteGroupResponse;
import io.tideline.v1.DescribeGroupRequest;
import io.tideline.v1.DescribeGroupResponse;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.GroupSummary;
import io.tideline.v1.GroupsGrpc;
import io.tideline.v1.ListGroupsRequest;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The admin client's group operations, each of which goes to the group's coordinator. Thread-safe. */
public final class GroupAdmin {
    private static final String OFFSETS_TOPIC = "__consumer_offsets";

    private final Cluster cluster;

    public GroupAdmin(Cluster cluster) {
        this.cluster = cluster;
    }

    /** Lists every group. It fails if a coordinator is unavailable, rather than return a partial list. */
    public List<GroupSummary> list() throws InterruptedException {
        Retry retry = new Retry(cluster);
        return retry.run(() -> {
            Map<String, GroupSummary> groups = new TreeMap<>();
            for (int broker : Coordinator.allOf(OFFSETS_TOPIC, cluster, retry)) {
                var response = retry.await(cluster.call(
                        broker,
                        GroupsGrpc.getListGroupsMethod(),
                        ListGroupsRequest.getDefaultInstance(),
                        cluster.settings().setupTimeout()));
                Failures.check(response.hasError(), response.getError());
                response.getGroupsList().forEach(group -> groups.put(group.getGroup(), group));
            }
            return List.copyOf(groups.values());
        });
    }

    public DescribeGroupResponse describe(String group) throws InterruptedException {
        var request = DescribeGroupRequest.newBuilder().setGroup(group).build();
        return ask(group, to -> to.call(GroupsGrpc.getDescribeGroupMethod(), request, DescribeGroupResponse::getError));
    }

    public Map<PartitionName, Long> offsets(String group) throws InterruptedException {
        return ask(group, to -> new GroupOffsets(to, group).fetchAll());
    }

    public void setOffsets(String group, Map<PartitionName, Long> offsets) throws InterruptedException {
        GroupOffsets.check(offsets);
        if (!offsets.isEmpty()) {
            ask(group, to -> new GroupOffsets(to, group).commit(new Committer.Outsider(Map.of()), offsets));
        }
    }

    public void delete(String group) throws InterruptedException {
        var request = DeleteGroupRequest.newBuilder().setGroup(group).build();
        try {
            ask(group, to -> to.call(GroupsGrpc.getDeleteGroupMethod(), request, DeleteGroupResponse::getError));
        } catch (Failure failure) {
            boolean deletedByEarlierAttempt = failure.code() == ErrorCode.UNKNOWN_GROUP && failure.isOutcomeUnknown();
            if (!deletedByEarlierAttempt) {
                throw failure;
            }
        }
    }

    private <R> R ask(String group, Function<Coordinator, CompletableFuture<R>> call) throws InterruptedException {
        try (Coordinator coordinator = Coordinator.ofGroup(cluster, group)) {
            return Coordinator.await(call.apply(coordinator));
        }
    }
}
