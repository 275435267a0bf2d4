package io.tideline.coordinator.group;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.group.assign.TopicIdPartition;
import io.tideline.coordinator.group.classic.ClassicMemberMetadata;
import io.tideline.coordinator.group.classic.ClassicMemberState;
import io.tideline.coordinator.group.classic.ClassicProtocol;
import io.tideline.coordinator.group.classic.ConsumerFormat;
import io.tideline.coordinator.group.classic.JoinGroup;
import io.tideline.coordinator.group.classic.JoinGroupProtocol;
import io.tideline.coordinator.group.classic.JoinGroupResult;
import io.tideline.coordinator.group.classic.SyncGroup;
import io.tideline.coordinator.group.consumer.ConsumerGroup;
import io.tideline.coordinator.group.consumer.ConsumerGroupHeartbeat;
import io.tideline.coordinator.runtime.FieldWriter;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A consumer of both of the rig's topics, under either protocol. Each {@link #step} sends the one request that is due. */
abstract class MigratingConsumer {
    static final String GROUP = "billing";
    static final int SESSION_MS = 10_000;
    static final int REBALANCE_MS = 30_000;
    static final List<String> TOPICS = List.of("orders", "refunds");
    static final List<PartitionName> PARTITIONS = TOPICS.stream()
            .flatMap(topic -> Stream.of(new PartitionName(topic, 0), new PartitionName(topic, 1)))
            .toList();

    final GroupShardRig rig;
    final String instanceId;
    String id = "";
    int epoch;
    List<PartitionName> owned = List.of();

    MigratingConsumer(GroupShardRig rig, String instanceId) {
        this.rig = rig;
        this.instanceId = instanceId;
    }

    abstract void step();

    abstract void leave();

    MemberIdentity caller() {
        return new MemberIdentity(id, instanceId, epoch);
    }

    void commit(List<PartitionName> partitions) {
        rig.offsets()
                .commit(
                        GROUP,
                        caller(),
                        partitions.stream()
                                .map(name -> new OffsetCommit(name, 1, ""))
                                .toList());
    }

    /** A member of the consumer protocol. */
    static final class Modern extends MigratingConsumer {
        Modern(GroupShardRig rig, String id, String instanceId) {
            super(rig, instanceId);
            this.id = id;
        }

        @Override
        void step() {
            var update = new ConsumerGroupHeartbeat.Update(
                    instanceId, null, "client", "/host", TOPICS, null, REBALANCE_MS, null, 0);
            Set<TopicIdPartition> reported = owned.stream().map(this::idOf).collect(Collectors.toSet());
            ConsumerGroup.heartbeat(
                    rig.table,
                    GROUP,
                    new ConsumerGroupHeartbeat(id, epoch, 0, update, reported, false),
                    Reply.of(
                            answer -> {
                                epoch = answer.epoch();
                                owned = PARTITIONS.stream()
                                        .filter(name -> answer.assigned().contains(idOf(name)))
                                        .toList();
                            },
                            failure -> {
                                throw failure;
                            }));
        }

        @Override
        void leave() {
            if (instanceId == null) {
                ConsumerGroup.in(rig.table, GROUP).leave(id, null);
            } else {
                ConsumerGroup.in(rig.table, GROUP).leaveTemporarily(id, instanceId);
            }
        }

        private TopicIdPartition idOf(PartitionName name) {
            return new TopicIdPartition(rig.idOf(name.topic()), name.partition());
        }
    }

    /** A member of the classic protocol, which revokes everything before it rejoins unless it is cooperative. */
    static final class Classic extends MigratingConsumer {
        enum Phase {
            JOIN,
            PARKED,
            SYNC,
            STABLE
        }

        private final boolean cooperative;
        private List<ClassicMemberState> led = List.of();

        Phase phase = Phase.JOIN;
        int version = 3;
        String protocolType = "consumer";
        String assignor = "in-turn";
        String subscriptionData = "";
        String assignmentData = "";

        /** How often the group has told it that it has lost its partitions. */
        int losses;

        Classic(GroupShardRig rig, String instanceId, boolean cooperative) {
            super(rig, instanceId);
            this.cooperative = cooperative;
        }

        @Override
        void step() {
            try {
                switch (phase) {
                    case JOIN -> join();
                    case SYNC -> sync();
                    case STABLE -> heartbeat();
                    case PARKED -> {}
                }
            } catch (ApiException refused) {
                onRefused(refused);
            }
        }

        @Override
        void leave() {
            if (instanceId == null) {
                assertThat(ClassicProtocol.leave(rig.table, GROUP, List.of(caller()))
                                .get(0))
                        .isEmpty();
            }
        }

        void heartbeat() {
            ClassicProtocol.heartbeat(rig.table, GROUP, caller());
        }

        void join() {
            owned = cooperative ? owned : List.of();
            phase = Phase.PARKED;
            var join = new JoinGroup(
                    caller(),
                    new ClassicMemberMetadata("client", "/host", SESSION_MS, REBALANCE_MS),
                    protocolType,
                    List.of(new JoinGroupProtocol(assignor, subscription())),
                    new JoinGroup.Abilities(true, true));
            ClassicProtocol.join(rig.table, GROUP, join, Reply.of(this::onJoined, this::onRefused));
        }

        private void onJoined(JoinGroupResult joined) {
            if (joined instanceof JoinGroupResult.Admitted admitted) {
                id = admitted.memberId();
                epoch = admitted.generation().number();
                led = admitted.members();
                phase = Phase.SYNC;
            } else {
                id = ((JoinGroupResult.MemberIdRequired) joined).memberId();
                phase = Phase.JOIN;
            }
        }

        private void sync() {
            phase = Phase.PARKED;
            ClassicProtocol.sync(
                    rig.table,
                    GROUP,
                    new SyncGroup(caller(), protocolType, assignor, assignments()),
                    Reply.of(
                            result -> {
                                List<PartitionName> assigned = ConsumerFormat.partitionsIn(result.assignment())
                                        .orElseThrow();
                                phase = assigned.containsAll(owned) ? Phase.STABLE : Phase.JOIN;
                                owned = assigned;
                            },
                            this::onRefused));
        }

        private void onRefused(ApiException refused) {
            phase = Phase.JOIN;
            if (refused.code() == ErrorCode.UNKNOWN_MEMBER || refused.code() == ErrorCode.FENCED_MEMBER) {
                losses += owned.isEmpty() ? 0 : 1;
                owned = List.of();
                id = refused.code() == ErrorCode.UNKNOWN_MEMBER ? "" : id;
            } else if (refused.code() != ErrorCode.UNAVAILABLE && refused.code() != ErrorCode.NOT_COORDINATOR) {
                throw refused;
            }
        }

        /** Deals the partitions out in turn, but holds back each one that another member still owns. */
        private Map<String, ByteBuffer> assignments() {
            List<ClassicMemberState> members = led.stream()
                    .sorted(Comparator.comparing(ClassicMemberState::id))
                    .toList();
            Map<String, ByteBuffer> assignments = new HashMap<>();
            for (ClassicMemberState member : members) {
                List<PartitionName> share = new ArrayList<>(PARTITIONS);
                share.removeIf(name -> PARTITIONS.indexOf(name) % members.size() != members.indexOf(member));
                members.stream()
                        .filter(other -> !other.equals(member))
                        .forEach(other -> share.removeAll(ConsumerFormat.subscriptionIn(other.metadata())
                                .orElseThrow()
                                .owned()));
                assignments.put(
                        member.id(),
                        ByteBuffer.wrap(write(FieldWriter.plain(0), share)
                                .bytes(UTF_8.encode(assignmentData))
                                .toBytes()));
            }
            return assignments;
        }

        private ByteBuffer subscription() {
            FieldWriter out = FieldWriter.plain(version)
                    .array(TOPICS, FieldWriter::string)
                    .bytes(UTF_8.encode(subscriptionData));
            if (version >= 1) {
                write(out, owned);
            }
            if (version >= 2) {
                out.int32(epoch);
            }
            if (version >= 3) {
                out.string("north");
            }
            return ByteBuffer.wrap(out.toBytes());
        }

        private static FieldWriter write(FieldWriter out, List<PartitionName> partitions) {
            return out.array(
                    partitions,
                    (topic, name) -> topic.string(name.topic()).array(List.of(name.partition()), FieldWriter::int32));
        }
    }
}
