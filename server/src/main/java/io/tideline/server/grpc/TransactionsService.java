package io.tideline.server.grpc;

import io.grpc.stub.StreamObserver;
import io.tideline.coordinator.transaction.ProducerEpoch;
import io.tideline.coordinator.transaction.TransactionMetadata;
import io.tideline.coordinator.transaction.TransactionState;
import io.tideline.coordinator.transaction.TransactionVersion;
import io.tideline.loop.Reply;
import io.tideline.server.transaction.TransactionOperations;
import io.tideline.v1.AbortTransactionRequest;
import io.tideline.v1.AbortTransactionResponse;
import io.tideline.v1.DescribeTransactionRequest;
import io.tideline.v1.DescribeTransactionResponse;
import io.tideline.v1.EndTransactionRequest;
import io.tideline.v1.EndTransactionResponse;
import io.tideline.v1.InitTransactionsRequest;
import io.tideline.v1.InitTransactionsResponse;
import io.tideline.v1.ListTransactionsRequest;
import io.tideline.v1.ListTransactionsResponse;
import io.tideline.v1.TransactionSummary;
import io.tideline.v1.TransactionalProducer;
import io.tideline.v1.TransactionsGrpc;
import java.util.Optional;

/** The gRPC service {@code tideline.v1.Transactions}. */
final class TransactionsService extends TransactionsGrpc.TransactionsImplBase {
    @Override
    public void initTransactions(InitTransactionsRequest request, StreamObserver<InitTransactionsResponse> call) {
        String id = request.getTransactionalId();
        var response = InitTransactionsResponse.newBuilder();
        Reply<ProducerEpoch> reply = UnaryResponses.replyTo(
                call,
                first -> response.setProducer(message(id, first)).build(),
                error -> response.setError(error).build());
        ids().init(id, request.getTimeoutMs(), Optional.empty(), reply);
    }

    @Override
    public void endTransaction(EndTransactionRequest request, StreamObserver<EndTransactionResponse> call) {
        TransactionalProducer producer = request.getProducer();
        String id = producer.getTransactionalId();
        var response = EndTransactionResponse.newBuilder();
        Reply<ProducerEpoch> reply = UnaryResponses.replyTo(
                call,
                next -> response.setProducer(message(id, next)).build(),
                error -> response.setError(error).build());
        var epoch = new ProducerEpoch(producer.getProducerId(), producer.getProducerEpoch());
        ids().end(id, epoch, request.getCommit(), TransactionVersion.V2, reply);
    }

    @Override
    public void abortTransaction(AbortTransactionRequest request, StreamObserver<AbortTransactionResponse> call) {
        var response = AbortTransactionResponse.newBuilder();
        Reply<Boolean> reply = UnaryResponses.replyTo(
                call,
                aborted -> response.setAborted(aborted).build(),
                error -> response.setError(error).build());
        ids().abort(request.getTransactionalId(), reply);
    }

    @Override
    public void describeTransaction(
            DescribeTransactionRequest request, StreamObserver<DescribeTransactionResponse> call) {
        Reply<TransactionMetadata> reply = UnaryResponses.replyTo(
                call,
                TransactionsService::description,
                error ->
                        DescribeTransactionResponse.newBuilder().setError(error).build());
        ids().describe(request.getTransactionalId(), reply);
    }

    @Override
    public void listTransactions(ListTransactionsRequest request, StreamObserver<ListTransactionsResponse> call) {
        var response = ListTransactionsResponse.newBuilder();
        ids().list(UnaryResponses.replyTo(
                call,
                all -> response.addAllTransactions(
                                all.stream().map(TransactionsService::summary).toList())
                        .build(),
                error -> response.setError(error).build()));
    }

    private static TransactionOperations ids() {
        return AuthInterceptor.session().transactionalIds();
    }

    private static DescribeTransactionResponse description(TransactionMetadata transaction) {
        var response = DescribeTransactionResponse.newBuilder().setSummary(summary(transaction));
        transaction
                .partitions()
                .forEach(name -> response.addPartitions(DescribeTransactionResponse.Partition.newBuilder()
                        .setTopic(name.topic())
                        .setPartition(name.partition())));
        return response.build();
    }

    private static TransactionSummary summary(TransactionMetadata transaction) {
        var summary = TransactionSummary.newBuilder()
                .setProducer(message(transaction.id(), transaction.epochs().current()))
                .setState(stateOf(transaction.state()))
                .setTimeoutMs(transaction.timeoutMs());
        transaction.startedMs().ifPresent(summary::setStartedMs);
        return summary.build();
    }

    private static TransactionSummary.State stateOf(TransactionState state) {
        return switch (state) {
            case EMPTY -> TransactionSummary.State.STATE_EMPTY;
            case OPEN -> TransactionSummary.State.STATE_OPEN;
            case COMMITTING -> TransactionSummary.State.STATE_COMMITTING;
            case ABORTING -> TransactionSummary.State.STATE_ABORTING;
            case COMMITTED -> TransactionSummary.State.STATE_COMMITTED;
            case ABORTED -> TransactionSummary.State.STATE_ABORTED;
        };
    }

    private static TransactionalProducer message(String id, ProducerEpoch producer) {
        return TransactionalProducer.newBuilder()
                .setTransactionalId(id)
                .setProducerId(producer.producerId())
                .setProducerEpoch(producer.epoch())
                .build();
    }
}
