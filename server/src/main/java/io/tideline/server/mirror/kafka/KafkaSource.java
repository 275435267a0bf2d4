package io.tideline.server.mirror.kafka;

import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.tideline.loop.Reply;
import io.tideline.model.PartitionName;
import io.tideline.server.mirror.source.SourceAcls;
import io.tideline.server.mirror.source.SourceCluster;
import io.tideline.server.mirror.source.SourceCommits;
import io.tideline.server.mirror.source.SourceConfig;
import io.tideline.server.mirror.source.SourceFetch;
import io.tideline.server.mirror.source.SourceGroup;
import io.tideline.server.mirror.source.SourceMetadata;
import io.tideline.server.mirror.source.SourceOffsets;
import io.tideline.server.mirror.source.SourcePosition;
import io.tideline.server.mirror.source.SourceSettings;
import io.tideline.wire.Transport;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A source that speaks Kafka's protocol: Kafka 3.0 or later, or Tideline. It has one thread of its own, on which it
 * connects, decrypts, decodes and replies, so that a slow source holds up none of the broker's loops.
 */
public final class KafkaSource implements SourceCluster {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaSource.class);

    private final EventLoopGroup threads = Transport.newLoops("mirror-source", 1);
    private final EventLoop loop = threads.next();
    private final SourceConnections connections;
    private final SourceBrokers brokers;
    private final SourceLogQueries logs;
    private final SourceGroupQueries groups;
    private final SourceAdminQueries admin;
    private final AtomicBoolean closed = new AtomicBoolean();

    public KafkaSource(SourceConfig config) {
        connections = new SourceConnections(config, loop);
        brokers = new SourceBrokers(config.bootstrap(), connections);
        logs = new SourceLogQueries(brokers);
        groups = new SourceGroupQueries(brokers);
        admin = new SourceAdminQueries(brokers);
    }

    @Override
    public void metadata(Reply<SourceMetadata> reply) {
        call(() -> brokers.describe(null), reply);
    }

    @Override
    public void fetch(
            int broker, List<SourcePosition> positions, int maxBytes, int maxWaitMs, Reply<SourceFetch> reply) {
        var codec = new SourceFetchCodec(List.copyOf(positions));
        call(
                () -> brokers.addressOf(broker)
                        .thenCompose(address -> connections.send(address, codec.request(maxBytes, maxWaitMs)))
                        .thenApply(codec::decode),
                reply);
    }

    @Override
    public void offsets(Collection<PartitionName> partitions, Reply<Map<PartitionName, SourceOffsets>> reply) {
        Set<PartitionName> asked = Set.copyOf(partitions);
        call(() -> logs.offsets(asked), reply);
    }

    @Override
    public void topicSettings(Collection<String> topics, Reply<Map<String, SourceSettings>> reply) {
        List<String> asked = List.copyOf(topics);
        call(() -> admin.topicSettings(asked), reply);
    }

    @Override
    public void acls(Reply<SourceAcls> reply) {
        call(admin::acls, reply);
    }

    @Override
    public void groups(Reply<List<SourceGroup>> reply) {
        call(groups::groups, reply);
    }

    @Override
    public void groupOffsets(Collection<String> ids, Reply<Map<String, SourceCommits>> reply) {
        List<String> asked = List.copyOf(ids);
        call(() -> groups.offsets(asked), reply);
    }

    @Override
    public void sizes(Reply<Map<PartitionName, Long>> reply) {
        call(logs::sizes, reply);
    }

    @Override
    public void users(Reply<List<String>> reply) {
        call(admin::users, reply);
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            loop.execute(() -> {
                connections.close();
                var unused = threads.shutdownGracefully(0, 1, TimeUnit.SECONDS);
            });
        }
    }

    private <T> void call(Supplier<CompletableFuture<T>> start, Reply<T> reply) {
        try {
            var unused = CompletableFuture.supplyAsync(start, loop)
                    .thenCompose(started -> started)
                    .whenComplete((result, thrown) -> answer(reply, result, thrown));
        } catch (RejectedExecutionException stopped) {
            reply.fail(SourceConnections.closedFailure());
        }
    }

    /** A future would keep what a reply throws to itself. */
    private static <T> void answer(Reply<T> reply, T result, @Nullable Throwable thrown) {
        try {
            if (thrown == null) {
                reply.ok(result);
            } else {
                reply.fail(SourceErrors.of(thrown));
            }
        } catch (RuntimeException e) {
            LOG.error("The handling of a source's answer failed", e);
        }
    }
}
