package io.tideline.server.mirror.verify;

import io.tideline.coordinator.cluster.image.MirrorDefinition;
import io.tideline.loop.Loop;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.server.mirror.source.SourceCluster;
import io.tideline.server.mirror.source.SourceConfig;
import io.tideline.server.mirror.source.SourceMetadata;
import io.tideline.server.mirror.sync.LoopFutures;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The sources that verifications read, each kept open from one stretch to the next, with its metadata. It belongs to the
 * target's loop.
 */
final class VerificationSources {
    private static final long MAX_IDLE_MS = 30_000;

    /** One source, for as long as it is in use. */
    final class Session {
        final SourceCluster source;
        private final MirrorDefinition mirror;
        private @Nullable SourceMetadata metadata;
        private Loop.Timer expiry = () -> {};

        private Session(MirrorDefinition mirror) {
            this.mirror = mirror;
            this.source = connector.open(new SourceConfig(mirror.bootstrap(), mirror.clientSettings()));
        }

        /** The metadata that was read last if it has this partition, and else fresh metadata, which may lack it too. */
        CompletableFuture<SourceMetadata> metadataWith(PartitionName name, TopicId id) {
            if (metadata != null
                    && metadata.partition(name).isPresent()
                    && Objects.requireNonNull(metadata.topics().get(name.topic()))
                            .id()
                            .equals(id)) {
                return CompletableFuture.completedFuture(metadata);
            }
            return futures.call(source::metadata).thenApply(fresh -> metadata = fresh);
        }

        void forgetMetadata() {
            metadata = null;
        }

        private void close() {
            expiry.cancel();
            open.remove(mirror);
            source.close();
        }
    }

    private final SourceCluster.Connector connector;
    private final LoopFutures futures;
    private final Map<MirrorDefinition, Session> open = new LinkedHashMap<>();

    VerificationSources(SourceCluster.Connector connector, LoopFutures futures) {
        this.connector = connector;
        this.futures = futures;
    }

    Session of(MirrorDefinition mirror) {
        Session session = open.computeIfAbsent(mirror, Session::new);
        session.expiry.cancel();
        session.expiry = futures.loop().schedule(MAX_IDLE_MS, session::close);
        return session;
    }

    void closeAll() {
        List.copyOf(open.values()).forEach(Session::close);
    }
}
