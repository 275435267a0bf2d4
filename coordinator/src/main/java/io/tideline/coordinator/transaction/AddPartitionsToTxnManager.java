package io.tideline.coordinator.transaction;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.internal.ConfirmRequest;
import io.tideline.internal.ConfirmResponse;
import io.tideline.loop.CoalescedTask;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.replication.txn.TransactionCheck;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.TransactionalProducer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The client through which this broker's partitions ask a transaction coordinator to verify or add them (KIP-890), like
 * Kafka's {@code AddPartitionsToTxnManager}. One producer's partitions share a request, and so cost one log record.
 * Different producers do not share one, because a coordinator may delay its answer to one of them.
 */
public final class AddPartitionsToTxnManager implements TransactionCheck {
    private record Question(PartitionName partition, Reply<Integer> reply) {}

    private final int brokerId;
    private final BiFunction<String, MetadataImage, Optional<PartitionName>> partitionFor;
    private final TransactionNetwork network;
    private final Loop loop;
    private final CoalescedTask send;
    private final CoalescedTask reroute;
    private final Map<Call, LeaderRoute> unanswered = new LinkedHashMap<>();
    private Map<TxnProducer, Call> unsent = new LinkedHashMap<>();
    private volatile @Nullable MetadataImage view;

    /**
     * @param partitionFor maps a transactional id to its partition of the transaction log
     */
    public AddPartitionsToTxnManager(
            int brokerId,
            BiFunction<String, MetadataImage, Optional<PartitionName>> partitionFor,
            TransactionNetwork network,
            Loop loop) {
        this.brokerId = brokerId;
        this.partitionFor = partitionFor;
        this.network = network;
        this.loop = loop;
        this.send = new CoalescedTask(loop, this::send);
        this.reroute = new CoalescedTask(loop, this::reroute);
    }

    /** Takes new metadata. Call it before that metadata makes this broker a leader. */
    public void onView(MetadataImage next) {
        view = next;
        reroute.request();
    }

    @Override
    public void confirm(TxnProducer producer, PartitionName partition, Reply<Integer> reply) {
        loop.execute(() -> {
            unsent.computeIfAbsent(producer, Call::new).queries.add(new Question(partition, reply));
            send.request();
        });
    }

    private void send() {
        Map<TxnProducer, Call> calls = unsent;
        unsent = new LinkedHashMap<>();
        MetadataImage current = Objects.requireNonNull(view);
        calls.values().forEach(call -> call.send(current));
    }

    /** Fails the calls whose route has changed. The partitions then ask again, and reach the new coordinator. */
    private void reroute() {
        MetadataImage current = Objects.requireNonNull(view);
        for (Call call : List.copyOf(unanswered.keySet())) {
            if (!call.routeIn(current).equals(Optional.ofNullable(unanswered.get(call)))) {
                call.fail(new ApiException(ErrorCode.NOT_COORDINATOR, "The coordinator has changed."));
            }
        }
    }

    private final class Call {
        final TxnProducer producer;
        final List<Question> queries = new ArrayList<>();

        Call(TxnProducer producer) {
            this.producer = producer;
        }

        Optional<LeaderRoute> routeIn(MetadataImage current) {
            return partitionFor
                    .apply(producer.transactionalId(), current)
                    .flatMap(logPartition -> LeaderRoute.to(current.partition(logPartition), brokerId, current));
        }

        void send(MetadataImage current) {
            LeaderRoute route = routeIn(current).orElse(null);
            if (route == null) {
                fail(new ApiException(ErrorCode.NOT_COORDINATOR, "It has no coordinator at the moment."));
                return;
            }
            var request = ConfirmRequest.newBuilder()
                    .setEnvelope(route.envelope(current))
                    .setProducer(TransactionalProducer.newBuilder()
                            .setTransactionalId(producer.transactionalId())
                            .setProducerId(producer.producerId())
                            .setProducerEpoch(producer.producerEpoch()))
                    .setAdd(producer.addsPartitions());
            for (Question query : queries) {
                TopicImage topic = current.topics().get(query.partition.topic());
                if (topic == null) {
                    fail(new ApiException(ErrorCode.UNAVAILABLE, query.partition + " is being deleted."));
                    return;
                }
                request.addPartitions(ConfirmRequest.Partition.newBuilder()
                        .setTopic(topic.name())
                        .setTopicId(topic.id().toString())
                        .setPartition(query.partition.partition()));
            }
            unanswered.put(this, route);
            network.confirm(
                    route.nextHop(current),
                    request.build(),
                    Reply.of(
                            response -> loop.execute(() -> onResponse(response)),
                            failure -> loop.execute(() -> fail(failure))));
        }

        void fail(ApiException failure) {
            answer(reply -> reply.fail(failure));
        }

        private void onResponse(ConfirmResponse response) {
            if (response.hasError()) {
                fail(new ApiException(response.getError()));
            } else {
                answer(reply -> reply.ok(response.getCoordinatorEpoch()));
            }
        }

        private void answer(Consumer<Reply<Integer>> outcome) {
            unanswered.remove(this);
            queries.forEach(query -> outcome.accept(query.reply));
            queries.clear();
        }
    }
}
