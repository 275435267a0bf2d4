package io.tideline.server.mirror.sync;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.group.OffsetCommit;
import io.tideline.internal.MirrorPeerRequest;
import io.tideline.internal.MirrorPeerResponse;
import io.tideline.internal.MirroredOffset;
import io.tideline.log.disk.Disk;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.server.group.GroupOperations;
import io.tideline.server.platform.Platform;
import io.tideline.server.routing.FanIn;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.MirrorPartitionStatus;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** A broker's answers to the controller about mirrors. Any thread may call it. */
public final class MirrorPeers {
    private record Stamp(int controllerEpoch, long serial) {
        static final Comparator<Stamp> ORDER =
                Comparator.comparingInt(Stamp::controllerEpoch).thenComparingLong(Stamp::serial);
    }

    private final Supplier<MetadataImage> view;
    private final GroupOperations groups;
    private final Platform platform;
    private final Function<String, ? extends Collection<MirrorPartitionStatus>> progress;
    /** The latest request with offsets, by mirror. */
    private final Map<String, Stamp> latest = new ConcurrentHashMap<>();

    /** @param progress that of the partitions of a mirror that this broker leads */
    public MirrorPeers(
            Supplier<MetadataImage> view,
            GroupOperations groups,
            Platform platform,
            Function<String, ? extends Collection<MirrorPartitionStatus>> progress) {
        this.view = view;
        this.groups = groups;
        this.platform = platform;
        this.progress = progress;
    }

    public void onRequest(MirrorPeerRequest request, Consumer<MirrorPeerResponse> answer) {
        var response = MirrorPeerResponse.newBuilder();
        try {
            if (!view.get().clusterId().equals(request.getClusterId())) {
                throw new ApiException(ErrorCode.UNAVAILABLE, "This broker belongs to another cluster.");
            }
            switch (request.getQuestionCase()) {
                case PROGRESS ->
                    answer.accept(response.addAllProgress(progress.apply(request.getMirror()))
                            .build());
                case FREE_SPACE ->
                    platform.threads()
                            .coldReads()
                            .execute(() -> answer.accept(
                                    response.setFreeBytes(freeBytes()).build()));
                case STORE_OFFSETS -> store(request.getMirror(), request.getStoreOffsets(), answer);
                case QUESTION_NOT_SET ->
                    throw new ApiException(
                            ErrorCode.INVALID_REQUEST, "The request asks nothing that this broker knows.");
            }
        } catch (ApiException failure) {
            answer.accept(response.setError(failure.toProto()).build());
        }
    }

    private long freeBytes() {
        return platform.logs().usage().stream()
                .flatMap(directory -> directory.space().stream())
                .mapToLong(Disk.Space::usableBytes)
                .sum();
    }

    private void store(String mirror, MirrorPeerRequest.StoreOffsets request, Consumer<MirrorPeerResponse> answer) {
        var stamp = new Stamp(request.getControllerEpoch(), request.getSerial());
        latest.keySet().retainAll(view.get().mirrors().keySet());
        latest.merge(view.get().mirror(mirror).name(), stamp, BinaryOperator.maxBy(Stamp.ORDER));
        Map<String, List<OffsetCommit>> byGroup = new TreeMap<>();
        request.getOffsetsList()
                .forEach(offset -> byGroup.computeIfAbsent(offset.getGroup(), group -> new ArrayList<>())
                        .add(decode(offset)));
        Map<String, io.tideline.v1.Error> refused = new ConcurrentHashMap<>();
        var stored = new FanIn(() -> answer.accept(
                MirrorPeerResponse.newBuilder().putAllRefusedGroups(refused).build()));
        byGroup.forEach((group, offsets) -> groups.run(
                group,
                shard -> {
                    // The check is on the coordinator's loop, where no later request can overtake this one any more.
                    if (!stamp.equals(latest.get(mirror))) {
                        throw new ApiException(ErrorCode.UNAVAILABLE, "A later request has overtaken this one.");
                    }
                    shard.offsets().commitCopies(group, offsets);
                },
                stored.expect(done -> {}, failure -> refused.put(group, failure.toProto()))));
        stored.done();
    }

    private static OffsetCommit decode(MirroredOffset offset) {
        return new OffsetCommit(
                new PartitionName(offset.getTopic(), offset.getPartition()),
                Optional.of(TopicId.parse(offset.getTopicId())),
                offset.getOffset(),
                offset.hasLeaderEpoch() ? OptionalInt.of(offset.getLeaderEpoch()) : OptionalInt.empty(),
                offset.getMetadata(),
                OptionalLong.empty());
    }
}
