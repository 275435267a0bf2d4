package io.tideline.client.fake;

import io.grpc.stub.StreamObserver;
import io.tideline.model.ApiException;
import io.tideline.v1.EndTransactionRequest;
import io.tideline.v1.EndTransactionResponse;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.InitTransactionsRequest;
import io.tideline.v1.InitTransactionsResponse;
import io.tideline.v1.TransactionalProducer;
import io.tideline.v1.TransactionsGrpc;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** The coordinator of one transactional id. It writes no markers. Guarded by the cluster's lock. */
public final class FakeTransactions {
    private static final int LAST_EPOCH = Short.MAX_VALUE - 1;

    private final FakeCluster cluster;
    private TransactionalProducer current;
    private EndTransactionRequest lastEnd;

    /** Each decision, as in {@code commit 7/0}: its producer id and epoch. */
    public final List<String> decisions = new CopyOnWriteArrayList<>();

    public volatile int firstEpoch;

    /** While set, every call is refused with this. */
    public volatile ErrorCode refusal;

    /** While set, decisions are made, but answered as if they had timed out. */
    public volatile boolean losesAnswers;

    FakeTransactions(FakeCluster cluster) {
        this.cluster = cluster;
    }

    /** Aborts the open transaction unasked. */
    public void timeOut() {
        synchronized (cluster) {
            end(EndTransactionRequest.newBuilder().setProducer(current).build());
        }
    }

    /** What a partition asks before a transactional write. */
    void confirm(String id, long producerId, int epoch) {
        if (!id.equals(current.getTransactionalId())
                || producerId != current.getProducerId()
                || epoch != current.getProducerEpoch()) {
            throw new ApiException(ErrorCode.STALE_PRODUCER_EPOCH, "Stale epoch.");
        }
    }

    private TransactionalProducer init(InitTransactionsRequest request) {
        lastEnd = null;
        current = current != null
                ? raised()
                : TransactionalProducer.newBuilder()
                        .setTransactionalId(request.getTransactionalId())
                        .setProducerId(7)
                        .setProducerEpoch(firstEpoch)
                        .build();
        return current;
    }

    private TransactionalProducer end(EndTransactionRequest request) {
        TransactionalProducer producer = request.getProducer();
        if (producer.equals(current)) {
            decisions.add("%s %d/%d"
                    .formatted(
                            request.getCommit() ? "commit" : "abort",
                            producer.getProducerId(),
                            producer.getProducerEpoch()));
            lastEnd = request;
            current = raised();
        } else if (lastEnd == null || !producer.equals(lastEnd.getProducer())) {
            throw new ApiException(ErrorCode.PRODUCER_FENCED, "Fenced.");
        } else if (!request.equals(lastEnd)) {
            throw new ApiException(
                    request.getCommit() ? ErrorCode.TRANSACTION_ABORTABLE : ErrorCode.INVALID_TRANSACTION_STATE,
                    "It was decided otherwise.");
        }
        if (losesAnswers) {
            throw new ApiException(ErrorCode.TIMED_OUT, "The followers are slow.").withOutcomeUnknown();
        }
        return current;
    }

    private TransactionalProducer raised() {
        var next = current.toBuilder();
        return current.getProducerEpoch() == LAST_EPOCH
                ? next.setProducerId(current.getProducerId() + 1)
                        .setProducerEpoch(0)
                        .build()
                : next.setProducerEpoch(current.getProducerEpoch() + 1).build();
    }

    TransactionsGrpc.TransactionsImplBase serviceOf(FakeBroker broker) {
        return new TransactionsGrpc.TransactionsImplBase() {
            @Override
            public void initTransactions(
                    InitTransactionsRequest request, StreamObserver<InitTransactionsResponse> caller) {
                broker.answer(caller, () -> {
                    var response = InitTransactionsResponse.newBuilder();
                    try {
                        checkServes(broker);
                        return response.setProducer(init(request)).build();
                    } catch (ApiException failure) {
                        return response.setError(failure.toProto()).build();
                    }
                });
            }

            @Override
            public void endTransaction(EndTransactionRequest request, StreamObserver<EndTransactionResponse> caller) {
                broker.answer(caller, () -> {
                    var response = EndTransactionResponse.newBuilder();
                    try {
                        checkServes(broker);
                        return response.setProducer(end(request)).build();
                    } catch (ApiException failure) {
                        return response.setError(failure.toProto()).build();
                    }
                });
            }
        };
    }

    private void checkServes(FakeBroker broker) {
        ErrorCode code = cluster.coordinatorPartition().leader == broker.id ? refusal : ErrorCode.NOT_COORDINATOR;
        if (code != null) {
            throw new ApiException(code, "Refused with " + code + ".");
        }
    }
}
