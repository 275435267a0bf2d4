package io.tideline.server.mirror.sync;

import io.tideline.coordinator.cluster.controller.AdminRequest;
import io.tideline.coordinator.cluster.controller.Controller;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.internal.MirrorPeerRequest;
import io.tideline.internal.MirrorPeerResponse;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.server.mirror.source.SourceMetadata;
import io.tideline.server.mirror.source.SourceSettings;
import io.tideline.server.platform.BrokerConfig;
import io.tideline.server.platform.MirrorNetwork;
import io.tideline.server.platform.Platform;
import io.tideline.server.topic.TopicOperations;
import io.tideline.settings.Settings;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.MirrorPartitionStatus;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This cluster, as the controller's part of a mirror reads and changes it.
 *
 * @param futures of the loop that this part runs on
 * @param network reaches this broker too
 */
public record MirrorTarget(
        BrokerConfig config,
        Supplier<MetadataImage> views,
        TopicOperations.Submitter controller,
        MirrorNetwork network,
        LoopFutures futures,
        RandomGenerator random,
        LongSupplier nanoTime) {
    private static final Logger LOG = LoggerFactory.getLogger(MirrorTarget.class);

    public MirrorTarget(
            BrokerConfig config,
            Platform platform,
            Supplier<MetadataImage> views,
            TopicOperations.Submitter controller,
            MirrorPeers own) {
        this(
                config,
                views,
                controller,
                (to, request, reply) -> {
                    if (to.id() == config.id()) {
                        own.onRequest(request, reply::ok);
                    } else {
                        platform.network().askAboutMirror(to, request, reply);
                    }
                },
                new LoopFutures(platform.threads()
                        .loops()
                        .get(platform.threads().loops().size() - 1)),
                platform.random(),
                platform.nanoTime());
    }

    public MetadataImage view() {
        return views.get();
    }

    public long nowMs() {
        return TimeUnit.NANOSECONDS.toMillis(nanoTime.getAsLong());
    }

    /** The source's, as far as there are brokers for it. One that is down counts, or its absence would outlast it. */
    public int replicationFactorFor(SourceMetadata.Topic topic) {
        MetadataImage view = view();
        long brokers = view.members().keySet().stream()
                .filter(broker -> !view.isRetired(broker))
                .count();
        // A partition that is being reassigned lists more replicas than it keeps.
        int atSource = topic.partitions().stream()
                .mapToInt(SourceMetadata.Partition::replicas)
                .min()
                .orElse(1);
        return (int) Math.max(1, Math.min(atSource, brokers));
    }

    public CopiedSettings settingsFor(SourceSettings source) {
        return CopiedSettings.of(source, brokerSettings());
    }

    /** Those in effect, from which a topic has its defaults. */
    public Settings brokerSettings() {
        return config.settings().overriddenBy(view().settings().inEffectOn(config.id()));
    }

    CompletableFuture<MetadataImage> submit(Supplier<AdminRequest> request) {
        return futures.call(reply -> controller.submit(request.get(), Controller.DEFAULT_TIMEOUT_MS, reply));
    }

    public CompletableFuture<MirrorPeerResponse> ask(int broker, MirrorPeerRequest.Builder request) {
        return futures.<MirrorPeerResponse>call(reply -> network.askAboutMirror(
                        view().registration(broker)
                                .orElseThrow(() ->
                                        new ApiException(ErrorCode.UNAVAILABLE, "Broker " + broker + " is down.")),
                        request.setClusterId(view().clusterId()).build(),
                        reply))
                .thenApply(response -> {
                    if (response.hasError()) {
                        throw new ApiException(response.getError());
                    }
                    return response;
                });
    }

    /** Asks the leaders of a mirror's partitions. Those of a leader that does not answer are left out. */
    CompletableFuture<Map<PartitionName, MirrorPartitionStatus>> progress(String mirror) {
        MetadataImage view = view();
        var request = MirrorPeerRequest.newBuilder()
                .setMirror(mirror)
                .setProgress(MirrorPeerRequest.Progress.getDefaultInstance());
        Map<PartitionName, MirrorPartitionStatus> found = new LinkedHashMap<>();
        Map<PartitionName, Integer> leaders = new HashMap<>();
        for (TopicImage topic : view.topicsOf(mirror)) {
            for (int number = 0; number < topic.partitions().size(); number++) {
                PartitionName name = topic.partitionName(number);
                topic.partitions().get(number).leader().ifPresent(leader -> leaders.put(name, leader));
            }
        }
        return LoopFutures.all(new TreeSet<>(leaders.values())
                        .stream()
                                .map(leader -> LoopFutures.reporting(
                                        ask(leader, request)
                                                .thenAccept(response -> response.getProgressList()
                                                        .forEach(status -> {
                                                            var name = new PartitionName(
                                                                    status.getTopic(), status.getPartition());
                                                            if (leader.equals(leaders.get(name))) {
                                                                found.put(name, status);
                                                            }
                                                        })),
                                        failure -> LOG.debug(
                                                "Broker {} did not tell its progress: {}",
                                                leader,
                                                failure.getMessage()))))
                .thenApply(done -> found);
    }
}
