package io.tideline.server.mirror.promote;

import io.tideline.coordinator.cluster.controller.Controller;
import io.tideline.coordinator.cluster.controller.PromoteTopics;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.MirrorDefinition;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.server.mirror.source.SourceCluster;
import io.tideline.server.mirror.source.SourceConfig;
import io.tideline.server.mirror.source.SourceOffsets;
import io.tideline.server.mirror.sync.MirrorSynchronizer;
import io.tideline.server.mirror.sync.TopicSelection;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.MirrorPartitionStatus;
import io.tideline.v1.PromoteMirrorRequest;
import io.tideline.v1.PromoteMirrorResponse;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to promote some of a mirror's topics. A planned one first compares them with the source. The only change is
 * one ZooKeeper transaction at the end, so an attempt that fails, or whose controller does, leaves nothing to undo. It
 * runs on one loop.
 */
public final class PromotionAttempt {
    /** How long the source must take no write to count as quiet. */
    private static final long QUIET_MS = 2_000;

    private static final long STORE_TIMEOUT_MS = 10_000;
    private static final long POLL_MS = 20;
    private static final long WRITABLE_TIMEOUT_MS = 5_000;

    /** What an attempt uses of its broker. */
    public record Host(
            Supplier<MetadataImage> view,
            Controller controller,
            MirrorSynchronizer sync,
            SourceCluster.Connector sources,
            Loop loop) {}

    private final Host host;
    private final String name;
    private final boolean whole;
    private final boolean forced;
    private final List<TopicImage> chosen;
    private final List<TopicImage> copying;
    private final PromotionChecks checks;
    private final Reply<PromoteMirrorResponse> reply;
    private @Nullable SourceCluster source;
    private Map<PartitionName, MirrorPartitionStatus> progress = Map.of();

    /** @throws ApiException if the request names no mirror, or none of its topics */
    public PromotionAttempt(Host host, PromoteMirrorRequest request, Reply<PromoteMirrorResponse> reply) {
        this.host = host;
        this.name = request.getName();
        this.whole = request.getTopics().isEmpty();
        this.forced = request.getForce();
        this.chosen = choose(request, host.view().get());
        this.copying = chosen.stream().filter(TopicImage::isCopying).toList();
        this.checks = new PromotionChecks(copying);
        this.reply = Reply.of(
                response -> {
                    closeSource();
                    reply.ok(response);
                },
                failure -> {
                    closeSource();
                    reply.fail(failure);
                });
    }

    public void start() {
        host.loop()
                .execute(() -> reply.survives(() -> {
                    MirrorDefinition mirror = host.view().get().mirrors().get(name);
                    if (copying.isEmpty() && (!whole || mirror == null || mirror.promoted())) {
                        store();
                    } else if (forced) {
                        host.sync().progress(name, then(reported -> {
                            progress = reported;
                            store();
                        }));
                    } else if (mirror == null) {
                        checks.addLasting("Mirror '%s' has been deleted. Create it again, or promote with --force."
                                .formatted(name));
                        passed();
                    } else {
                        compareWithSource(mirror);
                    }
                }));
    }

    private static List<TopicImage> choose(PromoteMirrorRequest request, MetadataImage view) {
        List<TopicImage> all = view.topicsOf(request.getName());
        if (all.isEmpty()) {
            view.mirror(request.getName());
        }
        TopicSelection selector = new TopicSelection(request.getTopics());
        List<TopicImage> chosen =
                all.stream().filter(topic -> selector.matches(topic.name())).toList();
        if (chosen.isEmpty() && !request.getTopics().isEmpty()) {
            throw new ApiException(
                    ErrorCode.INVALID_REQUEST,
                    "--topics matches no topic of mirror '%s'.".formatted(request.getName()));
        }
        return chosen;
    }

    private void compareWithSource(MirrorDefinition mirror) {
        SourceCluster opened = host.sources().open(new SourceConfig(mirror.bootstrap(), mirror.clientSettings()));
        source = opened;
        checkTopics(
                opened,
                mirror,
                () -> opened.offsets(
                        checks.partitions(),
                        withAnswer(first -> host.loop()
                                .schedule(
                                        QUIET_MS,
                                        () -> checkQuiet(opened, first, () -> finishCopy(opened, mirror, first))))));
    }

    /** Once all records are here, the groups' last offsets can follow. The source must not have changed meanwhile. */
    private void finishCopy(SourceCluster opened, MirrorDefinition mirror, Map<PartitionName, SourceOffsets> ends) {
        host.sync().progress(name, then(reported -> {
            progress = reported;
            checks.checkCopied(ends, reported);
            if (passed()) {
                Set<String> names =
                        copying.stream().map(TopicImage::name).collect(Collectors.toCollection(TreeSet::new));
                host.sync().finalCopy(name, names, then(missing -> {
                    missing.forEach(checks::add);
                    checkTopics(opened, mirror, () -> checkQuiet(opened, ends, this::store));
                }));
            }
        }));
    }

    private void checkTopics(SourceCluster opened, MirrorDefinition mirror, Runnable next) {
        opened.metadata(withAnswer(metadata -> {
            MetadataImage view = host.view().get();
            if (metadata.clusterId().equals(mirror.sourceClusterId())) {
                checks.checkTopics(metadata, view);
            } else {
                checks.addLasting("The source's address now leads to another cluster, " + metadata.clusterId() + ".");
            }
            if (whole) {
                checks.checkNoneLeftOut(new TopicSelection(mirror.topics()).among(metadata), view);
            }
            if (passed()) {
                next.run();
            }
        }));
    }

    private void checkQuiet(SourceCluster opened, Map<PartitionName, SourceOffsets> before, Runnable next) {
        opened.offsets(checks.partitions(), withAnswer(now -> {
            checks.checkQuiet(before, now);
            if (passed()) {
                next.run();
            }
        }));
    }

    /** Returns false, having answered the request, if a check has found an obstacle. */
    private boolean passed() {
        if (checks.obstacles().isEmpty()) {
            return true;
        }
        reply.ok(PromotionReport.refused(checks));
        return false;
    }

    private void store() {
        host.controller()
                .submit(
                        new PromoteTopics(name, chosen, whole),
                        STORE_TIMEOUT_MS,
                        then(view -> awaitWritable(WRITABLE_TIMEOUT_MS)));
    }

    private void awaitWritable(long leftMs) {
        Map<String, TopicImage> now = host.view().get().topics();
        List<TopicImage> topics = chosen.stream()
                .map(topic -> now.get(topic.name()))
                .filter(Objects::nonNull)
                .toList();
        boolean ended = topics.stream()
                .flatMap(topic -> topic.partitions().stream())
                .allMatch(state -> state.copy().end().isPresent());
        if (ended || leftMs <= 0) {
            reply.ok(PromotionReport.promoted(topics, progress, forced));
        } else {
            host.loop().schedule(POLL_MS, () -> awaitWritable(leftMs - POLL_MS));
        }
    }

    /** Returns a reply that takes the next step on the loop. A failure, or one of that step, ends the attempt. */
    private <T> Reply<T> then(Consumer<T> step) {
        return Reply.<T>of(result -> reply.survives(() -> step.accept(result)), reply::fail)
                .on(host.loop());
    }

    /** As {@link #then}, for a call to the source. Its failure is an obstacle, and no fault of this cluster. */
    private <T> Reply<T> withAnswer(Consumer<T> step) {
        return Reply.of(
                then(step)::ok,
                failure -> host.loop().execute(() -> {
                    String obstacle = failure.getMessage() + " If the source is gone, promote with --force.";
                    if (failure.code() == ErrorCode.UNAVAILABLE) {
                        checks.add(obstacle);
                    } else {
                        checks.addLasting(obstacle);
                    }
                    passed();
                }));
    }

    private void closeSource() {
        if (source != null) {
            source.close();
        }
    }
}
