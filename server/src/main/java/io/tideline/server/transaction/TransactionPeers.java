package io.tideline.server.transaction;

import io.micrometer.core.instrument.MeterRegistry;
import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.transaction.AddPartitionsToTxnManager;
import io.tideline.coordinator.transaction.HangingTransactionAborter;
import io.tideline.coordinator.transaction.MarkerSender;
import io.tideline.coordinator.transaction.OutcomeSearch;
import io.tideline.coordinator.transaction.ProducerEpoch;
import io.tideline.coordinator.transaction.TransactionNetwork;
import io.tideline.coordinator.transaction.TransactionSettings;
import io.tideline.coordinator.transaction.TransactionVersion;
import io.tideline.internal.ConfirmRequest;
import io.tideline.internal.ConfirmResponse;
import io.tideline.internal.Envelope;
import io.tideline.internal.FindOutcomesRequest;
import io.tideline.internal.FindOutcomesResponse;
import io.tideline.internal.FindOwedRequest;
import io.tideline.internal.FindOwedResponse;
import io.tideline.internal.MarkerOrder;
import io.tideline.internal.WriteMarkersRequest;
import io.tideline.internal.WriteMarkersResponse;
import io.tideline.log.producer.TransactionEnd;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.replication.txn.TransactionCheck;
import io.tideline.server.platform.BrokerConfig;
import io.tideline.server.platform.Platform;
import io.tideline.server.routing.FanIn;
import io.tideline.server.routing.GuardedReply;
import io.tideline.server.routing.PartitionRouter;
import io.tideline.server.topic.InternalTopic;
import io.tideline.v1.ErrorCode;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The transaction traffic between brokers. It creates the senders of markers, verifications and searches, and serves
 * the same requests from other brokers. Any thread may call it.
 */
public final class TransactionPeers {
    /** This is short, because one slow partition holds up the response for all the markers of its request. */
    private static final long MARKER_TIMEOUT_MS = 500;

    private final int brokerId;
    private final Supplier<PartitionRouter> partitions;
    private final TransactionNetwork network;
    private final Loop loop;
    private final MarkerSender markers;
    private final AddPartitionsToTxnManager addPartitions;
    private final OutcomeSearch outcomes;
    private final HangingTransactionAborter hangingTransactions;
    private final TransactionFlushPolicy flushPolicy = new TransactionFlushPolicy();
    private final TransactionOperations ids;

    public TransactionPeers(
            BrokerConfig config,
            Platform platform,
            Supplier<PartitionRouter> partitions,
            ProducerIdManager producerIds,
            MeterRegistry meters) {
        this.brokerId = config.id();
        this.partitions = partitions;
        this.network = platform.network();
        this.loop = platform.threads().loops().get(0);
        this.markers = new MarkerSender(brokerId, new LocalLoopback(), loop);
        this.addPartitions =
                new AddPartitionsToTxnManager(brokerId, TransactionOperations::homeOf, new LocalLoopback(), loop);
        this.outcomes = new OutcomeSearch(brokerId, new LocalLoopback(), loop, meters);
        this.hangingTransactions = new HangingTransactionAborter(
                brokerId,
                InternalTopic.TRANSACTIONS.topicName(),
                (name, reply, action) -> partitions.get().changeLog(name, reply, action),
                new LocalLoopback(),
                outcomes,
                platform.clock(),
                loop);
        this.ids = new TransactionOperations(
                partitions,
                platform.clock(),
                TransactionSettings.of(config.settings()),
                producerIds,
                markers,
                flushPolicy,
                outcomes);
    }

    public void onConfirm(ConfirmRequest request, Consumer<ConfirmResponse> answer) {
        Reply<ConfirmResponse> reply = Reply.of(
                answer,
                failure -> answer.accept(
                        ConfirmResponse.newBuilder().setError(failure.toProto()).build()));
        receive(
                request.getEnvelope(),
                reply,
                view -> confirm(request, view, reply),
                (to, direct) -> network.confirm(
                        to, request.toBuilder().setEnvelope(direct).build(), reply));
    }

    public void onMarkers(WriteMarkersRequest request, Consumer<WriteMarkersResponse> answer) {
        Reply<WriteMarkersResponse> reply = Reply.of(
                answer,
                failure -> answer.accept(
                        responseTo(Collections.nCopies(request.getMarkersCount(), Optional.of(failure)))));
        receive(
                request.getEnvelope(),
                reply,
                view -> FanIn.<MarkerOrder, Optional<ApiException>>all(
                        request.getMarkersList(), this::write, failures -> reply.ok(responseTo(failures))),
                (to, direct) -> network.writeMarkers(
                        to, request.toBuilder().setEnvelope(direct).build(), reply));
    }

    public void onFindOwed(FindOwedRequest request, Consumer<FindOwedResponse> answer) {
        Reply<FindOwedResponse> reply = Reply.of(
                answer,
                failure -> answer.accept(FindOwedResponse.newBuilder()
                        .setError(failure.toProto())
                        .build()));
        receive(
                request.getEnvelope(),
                reply,
                view -> findOwed(request, reply),
                (to, direct) -> network.findOwed(
                        to, request.toBuilder().setEnvelope(direct).build(), reply));
    }

    public void onFindOutcomes(FindOutcomesRequest request, Consumer<FindOutcomesResponse> answer) {
        Reply<FindOutcomesResponse> reply = Reply.of(
                answer,
                failure -> answer.accept(FindOutcomesResponse.newBuilder()
                        .setError(failure.toProto())
                        .build()));
        receive(
                request.getEnvelope(),
                reply,
                view -> new OutcomeLookup(partitions.get(), ids.router(), loop, request, answer).proceed(),
                (to, direct) -> network.findOutcomes(
                        to, request.toBuilder().setEnvelope(direct).build(), reply));
    }

    /** As {@link HangingTransactionAborter#abort}. */
    public void abort(PartitionName name, TransactionEnd abort, Reply<TransactionEnd> reply) {
        hangingTransactions.abort(name, abort, GuardedReply.of(reply));
    }

    public TransactionOperations ids() {
        return ids;
    }

    public TransactionCheck check() {
        return addPartitions;
    }

    /** Call it before the replicas get the image. */
    public void onView(MetadataImage view) {
        flushPolicy.onView(view);
        outcomes.onView(view);
        hangingTransactions.onView(view);
        markers.onView(view);
        addPartitions.onView(view);
    }

    /** Serves a request here, or passes it on in a new envelope. Either may throw an {@link ApiException}. */
    private void receive(
            Envelope envelope,
            Reply<?> reply,
            Consumer<MetadataImage> serve,
            BiConsumer<BrokerRegistration, Envelope> relay) {
        reply.survives(() -> {
            MetadataImage view = viewFor(envelope);
            if (envelope.hasRelayTo()) {
                relay.accept(
                        relayTarget(envelope, view),
                        envelope.toBuilder().clearRelayTo().build());
            } else {
                serve.accept(view);
            }
        });
    }

    private void confirm(ConfirmRequest request, MetadataImage view, Reply<ConfirmResponse> reply) {
        Reply<Integer> confirmed = reply.from(
                epoch -> ConfirmResponse.newBuilder().setCoordinatorEpoch(epoch).build());
        String id = request.getProducer().getTransactionalId();
        var producer = new ProducerEpoch(
                request.getProducer().getProducerId(), request.getProducer().getProducerEpoch());
        List<PartitionName> names = request.getPartitionsList().stream()
                .map(asked -> known(asked, view))
                .toList();
        if (request.getAdd()) {
            ids.add(id, producer, names, view, TransactionVersion.V2, confirmed);
        } else {
            ids.verify(id, producer, names, confirmed);
        }
    }

    private void findOwed(FindOwedRequest request, Reply<FindOwedResponse> reply) {
        ids.router()
                .submitTo(
                        request.getHome(),
                        (coordinator, answer) -> {
                            if (request.getAbort()) {
                                coordinator.abortOwed(request.getMarkersList(), answer);
                            } else {
                                coordinator.findOwed(request.getMarkersList(), answer);
                            }
                        },
                        reply);
    }

    private void write(MarkerOrder order, Consumer<Optional<ApiException>> done) {
        var name = new PartitionName(order.getTopic(), order.getPartition());
        var end = new TransactionEnd(
                order.getProducerId(),
                (short) order.getProducerEpoch(),
                order.getCoordinatorEpoch(),
                order.getCommit(),
                order.getBumpsEpoch());
        Reply<TransactionEnd> reply = GuardedReply.of(
                Reply.of(written -> done.accept(Optional.empty()), failure -> done.accept(Optional.of(failure))));
        partitions.get().changeLog(name, reply, leader -> {
            if (leader.leaderEpoch() != order.getLeaderEpoch()) {
                throw new ApiException(
                        ErrorCode.NOT_LEADER,
                        "%s is in leader epoch %d, not %d."
                                .formatted(name, leader.leaderEpoch(), order.getLeaderEpoch()));
            }
            OptionalLong serial = OptionalLong.of(order.getSerial());
            hangingTransactions.admitMarker(name, leader, end, () -> {
                if (order.getFlush()) {
                    leader.transactions().endAndFlush(end, serial, MARKER_TIMEOUT_MS, reply);
                } else {
                    leader.transactions().end(end, serial, MARKER_TIMEOUT_MS, reply);
                }
            });
        });
    }

    private MetadataImage viewFor(Envelope envelope) {
        MetadataImage view = partitions.get().view();
        if (!view.clusterId().equals(envelope.getClusterId())) {
            throw new ApiException(ErrorCode.UNAVAILABLE, "Broker " + brokerId + " belongs to another cluster.");
        }
        return view;
    }

    /** A coordinator sends no marker to a topic that it does not know, so it must let nothing be written there. */
    private static PartitionName known(ConfirmRequest.Partition asked, MetadataImage view) {
        var name = new PartitionName(asked.getTopic(), asked.getPartition());
        TopicImage topic = view.topics().get(asked.getTopic());
        if (topic == null
                || !topic.id().toString().equals(asked.getTopicId())
                || !topic.hasPartition(asked.getPartition())) {
            throw new ApiException(ErrorCode.UNAVAILABLE, "The coordinator has not heard of " + name + " yet.");
        }
        return name;
    }

    private static BrokerRegistration relayTarget(Envelope envelope, MetadataImage view) {
        return view.registration(envelope.getRelayTo())
                .orElseThrow(
                        () -> new ApiException(ErrorCode.UNAVAILABLE, "Broker " + envelope.getRelayTo() + " is gone."));
    }

    private static WriteMarkersResponse responseTo(List<Optional<ApiException>> failures) {
        WriteMarkersResponse.Builder response = WriteMarkersResponse.newBuilder();
        for (int i = 0; i < failures.size(); i++) {
            int position = i;
            failures.get(i).ifPresent(failure -> response.putErrors(position, failure.toProto()));
        }
        return response.build();
    }

    /** A network that serves this broker's calls to itself directly, without a socket. */
    private final class LocalLoopback implements TransactionNetwork {
        @Override
        public void confirm(BrokerRegistration to, ConfirmRequest request, Reply<ConfirmResponse> reply) {
            if (to.id() == brokerId) {
                onConfirm(request, reply::ok);
            } else {
                network.confirm(to, request, reply);
            }
        }

        @Override
        public void writeMarkers(
                BrokerRegistration to, WriteMarkersRequest request, Reply<WriteMarkersResponse> reply) {
            if (to.id() == brokerId) {
                onMarkers(request, reply::ok);
            } else {
                network.writeMarkers(to, request, reply);
            }
        }

        @Override
        public void findOwed(BrokerRegistration to, FindOwedRequest request, Reply<FindOwedResponse> reply) {
            if (to.id() == brokerId) {
                onFindOwed(request, reply::ok);
            } else {
                network.findOwed(to, request, reply);
            }
        }

        @Override
        public void findOutcomes(
                BrokerRegistration to, FindOutcomesRequest request, Reply<FindOutcomesResponse> reply) {
            if (to.id() == brokerId) {
                onFindOutcomes(request, reply::ok);
            } else {
                network.findOutcomes(to, request, reply);
            }
        }
    }
}
