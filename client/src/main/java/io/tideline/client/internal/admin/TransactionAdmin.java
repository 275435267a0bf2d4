package io.tideline.client.internal.admin;

import io.tideline.client.internal.cluster.ClientErrors;
import io.tideline.client.internal.cluster.ClusterConnection;
import io.tideline.client.internal.cluster.CoordinatorClient;
import io.tideline.client.internal.cluster.Retry;
import io.tideline.v1.AbortTransactionRequest;
import io.tideline.v1.AbortTransactionResponse;
import io.tideline.v1.DescribeTransactionRequest;
import io.tideline.v1.DescribeTransactionResponse;
import io.tideline.v1.ListTransactionsRequest;
import io.tideline.v1.TransactionSummary;
import io.tideline.v1.TransactionsGrpc;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The admin client's transaction operations, each of which goes to the transaction coordinator. Thread-safe. */
public final class TransactionAdmin {
    private static final String STATE_TOPIC = "__transaction_state";

    private final ClusterConnection cluster;

    public TransactionAdmin(ClusterConnection cluster) {
        this.cluster = cluster;
    }

    /** Lists every transactional id. It fails if a coordinator is unavailable, rather than return a partial list. */
    public List<TransactionSummary> list() throws InterruptedException {
        Retry retry = new Retry(cluster);
        return retry.run(() -> {
            Map<String, TransactionSummary> byId = new TreeMap<>();
            for (int broker : CoordinatorClient.allOf(STATE_TOPIC, cluster, retry)) {
                var response = retry.await(cluster.call(
                        broker,
                        TransactionsGrpc.getListTransactionsMethod(),
                        ListTransactionsRequest.getDefaultInstance(),
                        cluster.settings().setupTimeout()));
                ClientErrors.check(response.hasError(), response.getError());
                response.getTransactionsList()
                        .forEach(each -> byId.put(each.getProducer().getTransactionalId(), each));
            }
            return List.copyOf(byId.values());
        });
    }

    public DescribeTransactionResponse describe(String id) throws InterruptedException {
        var request =
                DescribeTransactionRequest.newBuilder().setTransactionalId(id).build();
        try (CoordinatorClient coordinator = CoordinatorClient.ofTransactionalId(cluster, id)) {
            return CoordinatorClient.await(coordinator.call(
                    TransactionsGrpc.getDescribeTransactionMethod(), request, DescribeTransactionResponse::getError));
        }
    }

    public boolean abort(String id) throws InterruptedException {
        var request =
                AbortTransactionRequest.newBuilder().setTransactionalId(id).build();
        try (CoordinatorClient coordinator = CoordinatorClient.ofTransactionalId(cluster, id)) {
            return CoordinatorClient.await(coordinator.call(
                            TransactionsGrpc.getAbortTransactionMethod(), request, AbortTransactionResponse::getError))
                    .getAborted();
        }
    }
}
