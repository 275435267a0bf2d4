package io.tideline.client;

import io.tideline.v1.GroupMember;
import java.util.Set;
import java.util.stream.Collectors;

/** A member of a consumer group. */
public final class MemberDescription {
    private final GroupMember member;

    MemberDescription(GroupMember member) {
        this.member = member;
    }

    public String id() {
        return member.getMemberId();
    }

    /** The member's {@code client.id}. */
    public String clientId() {
        return member.getClientId();
    }

    /** The host that the member connects from, as the coordinator sees it. */
    public String host() {
        return member.getHost();
    }

    public Set<TopicPartition> assignment() {
        return member.getAssignedList().stream()
                .flatMap(topic -> topic.getPartitionsList().stream()
                        .map(partition -> new TopicPartition(topic.getTopic(), partition)))
                .collect(Collectors.toUnmodifiableSet());
    }

    @Override
    public String toString() {
        return id() + assignment();
    }
}
