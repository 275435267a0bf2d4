package io.tideline.client;

import io.tideline.client.internal.admin.MirrorAdmin;
import io.tideline.model.PartitionName;
import io.tideline.v1.CreateMirrorRequest;
import io.tideline.v1.DescribeMirrorResponse;
import io.tideline.v1.PromoteMirrorRequest;
import java.util.List;
import java.util.function.LongConsumer;

/** The {@link Mirrors} implementation, over {@link MirrorAdmin}. */
final class GrpcMirrors implements Mirrors {
    private final MirrorAdmin mirrors;

    GrpcMirrors(MirrorAdmin mirrors) {
        this.mirrors = mirrors;
    }

    @Override
    public MirrorPlan plan(NewMirror mirror) {
        return new MirrorPlan(PublicExceptions.call(() -> mirrors.plan(mirror.spec())));
    }

    @Override
    public List<String> create(String name, NewMirror mirror) {
        var request = CreateMirrorRequest.newBuilder().setName(name).setSpec(mirror.spec());
        mirror.bytesPerSecond().ifPresent(request::setBytesPerSecond);
        return List.copyOf(
                PublicExceptions.call(() -> mirrors.create(request.build())).getWarningsList());
    }

    @Override
    public List<MirrorDescription> list() {
        return PublicExceptions.call(mirrors::list).stream()
                .map(summary -> new MirrorDescription(
                        DescribeMirrorResponse.newBuilder().setSummary(summary).build()))
                .toList();
    }

    @Override
    public MirrorDescription describe(String name) {
        return new MirrorDescription(PublicExceptions.call(() -> mirrors.describe(name)));
    }

    @Override
    public MirrorComparison verify(String name, TopicPartition partition, LongConsumer progress) {
        var compared = new PartitionName(partition.topic(), partition.partition());
        return new MirrorComparison(PublicExceptions.call(() -> mirrors.verify(name, compared, progress)));
    }

    @Override
    public MirrorPromotion promote(String name, String topics) {
        return promote(name, topics, false);
    }

    @Override
    public MirrorPromotion forcePromote(String name, String topics) {
        return promote(name, topics, true);
    }

    private MirrorPromotion promote(String name, String topics, boolean force) {
        var request = PromoteMirrorRequest.newBuilder()
                .setName(name)
                .setTopics(topics)
                .setForce(force)
                .build();
        return new MirrorPromotion(PublicExceptions.call(() -> mirrors.promote(request)));
    }

    @Override
    public List<String> delete(String name) {
        return List.copyOf(PublicExceptions.call(() -> mirrors.delete(name)).getReadOnlyTopicsList());
    }
}
