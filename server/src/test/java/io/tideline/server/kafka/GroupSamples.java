package io.tideline.server.kafka;

import java.util.List;
import org.apache.kafka.common.message.ConsumerGroupDescribeRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupRequestData.MemberIdentity;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetDeleteRequestData.OffsetDeleteRequestPartition;
import org.apache.kafka.common.message.OffsetDeleteRequestData.OffsetDeleteRequestTopic;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopic;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData.SyncGroupRequestAssignment;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;

/** A good request for each API of groups and offsets. */
final class GroupSamples {
    private static final String GROUP = "readers";
    private static final String MEMBER = "reader-1";

    private GroupSamples() {}

    static ApiMessage of(ApiKeys api, int version, String topic) {
        return switch (api) {
            case JOIN_GROUP -> join(GROUP + version);
            case SYNC_GROUP ->
                new SyncGroupRequestData()
                        .setGroupId(GROUP)
                        .setMemberId(MEMBER)
                        .setAssignments(List.of(new SyncGroupRequestAssignment().setMemberId(MEMBER)));
            case HEARTBEAT -> new HeartbeatRequestData().setGroupId(GROUP).setMemberId(MEMBER);
            case LEAVE_GROUP ->
                version < 3
                        ? new LeaveGroupRequestData().setGroupId(GROUP).setMemberId(MEMBER)
                        : new LeaveGroupRequestData()
                                .setGroupId(GROUP)
                                .setMembers(List.of(new MemberIdentity().setMemberId(MEMBER)));
            case OFFSET_COMMIT ->
                new OffsetCommitRequestData()
                        .setGroupId(GROUP)
                        .setTopics(List.of(new OffsetCommitRequestTopic()
                                .setName(topic)
                                .setPartitions(List.of(new OffsetCommitRequestPartition().setCommittedOffset(7)))));
            case OFFSET_FETCH -> fetch(version, topic);
            case OFFSET_DELETE -> {
                var request = new OffsetDeleteRequestData().setGroupId(GROUP);
                request.topics()
                        .add(new OffsetDeleteRequestTopic()
                                .setName(topic)
                                .setPartitions(List.of(new OffsetDeleteRequestPartition())));
                yield request;
            }
            case CONSUMER_GROUP_HEARTBEAT ->
                new ConsumerGroupHeartbeatRequestData()
                        .setGroupId("assigned")
                        .setMemberId(MEMBER)
                        .setRebalanceTimeoutMs(60_000)
                        .setSubscribedTopicNames(List.of(topic))
                        .setSubscribedTopicRegex(version == 0 ? null : "(a|b){2}.*")
                        .setTopicPartitions(List.of());
            case CONSUMER_GROUP_DESCRIBE ->
                new ConsumerGroupDescribeRequestData().setGroupIds(List.of("assigned", GROUP));
            case LIST_GROUPS -> new ListGroupsRequestData();
            case DESCRIBE_GROUPS -> new DescribeGroupsRequestData().setGroups(List.of(GROUP, GROUP + 0));
            case DELETE_GROUPS -> new DeleteGroupsRequestData().setGroupsNames(List.of(GROUP));
            default -> throw new IllegalArgumentException(api + " is not about groups");
        };
    }

    static JoinGroupRequestData join(String group) {
        var request = new JoinGroupRequestData()
                .setGroupId(group)
                .setProtocolType("consumer")
                .setSessionTimeoutMs(60_000)
                .setRebalanceTimeoutMs(60_000);
        request.protocols()
                .add(new JoinGroupRequestProtocol().setName("range").setMetadata(new byte[] {0, 0, 0, 0, 0, 1, 0, 1, 't'
                }));
        return request;
    }

    static OffsetFetchRequestData fetch(int version, String topic) {
        return version < 8
                ? new OffsetFetchRequestData()
                        .setGroupId(GROUP)
                        .setTopics(List.of(
                                new OffsetFetchRequestTopic().setName(topic).setPartitionIndexes(List.of(0))))
                : new OffsetFetchRequestData()
                        .setGroups(List.of(
                                new OffsetFetchRequestGroup().setGroupId(GROUP).setTopics(null)));
    }
}
