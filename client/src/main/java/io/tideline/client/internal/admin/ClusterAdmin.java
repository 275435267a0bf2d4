package io.tideline.client.internal.admin;

import com.google.common.collect.Lists;
import io.tideline.client.internal.cluster.ClientErrors;
import io.tideline.client.internal.cluster.ClusterConnection;
import io.tideline.client.internal.cluster.Retry;
import io.tideline.internal.BrokerSurvey;
import io.tideline.internal.ChangeRequest;
import io.tideline.internal.ChangeResponse;
import io.tideline.internal.ClearIncidentsRequest;
import io.tideline.internal.DescribeSettingsRequest;
import io.tideline.internal.DescribeSettingsResponse;
import io.tideline.internal.OperatorGrpc;
import io.tideline.internal.OwnerSettings;
import io.tideline.internal.PartitionMove;
import io.tideline.internal.PlanMovesRequest;
import io.tideline.internal.PlanMovesResponse;
import io.tideline.internal.RecoverRequest;
import io.tideline.internal.RecoverResponse;
import io.tideline.internal.Service;
import io.tideline.internal.SettingsChange;
import io.tideline.internal.SurveyRequest;
import io.tideline.internal.SurveyResponse;
import io.tideline.model.Address;
import io.tideline.model.ApiException;
import io.tideline.v1.BrokerMetadata;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.GetMetadataRequest;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** The operator's calls: health, reassignments, live settings and recovery. They block, and throw an {@link ApiException}. */
public final class ClusterAdmin {
    private static final Duration SURVEY_TIMEOUT = Duration.ofSeconds(3);
    private static final Duration SURVEY_INTERVAL = Duration.ofMillis(250);
    private static final int MOVES_PER_REQUEST = 1_000;

    private final ClusterConnection cluster;
    private final ControllerCalls controller;

    public ClusterAdmin(ClusterConnection cluster) {
        this.cluster = cluster;
        this.controller = new ControllerCalls(cluster);
    }

    /** A cluster that cannot be reached is a problem in the result, and only a refused caller is an exception. */
    public Health health() throws InterruptedException {
        try {
            return Health.of(survey());
        } catch (ApiException failure) {
            if (ClientErrors.isAuthFailure(failure)) {
                throw failure;
            }
            return Health.unreachable(failure);
        }
    }

    /** Waits until the controller's view meets the condition. Only the time without such a view is limited. */
    public Health await(Predicate<Health> condition, Consumer<Health> progress) throws InterruptedException {
        long contactAt = System.nanoTime();
        while (true) {
            Health health = health();
            if (health.current() && condition.test(health)) {
                return health;
            }
            contactAt = health.current() ? System.nanoTime() : contactAt;
            if (System.nanoTime() - contactAt > cluster.settings().apiTimeout().toNanos()) {
                throw new ApiException(
                        ErrorCode.UNAVAILABLE,
                        "Lost touch with the controller. The moves go on once the cluster is back. "
                                + String.join(" ", health.problems()));
            }
            progress.accept(health);
            Thread.sleep(SURVEY_INTERVAL.toMillis());
        }
    }

    private Health currentHealth() throws InterruptedException {
        return await(any -> true, any -> {});
    }

    /** Returns the health from before the incidents were cleared. */
    public Health clearIncidents() throws InterruptedException {
        Map<Integer, SurveyResponse> answers = survey();
        Health health = Health.of(answers);
        if (health.cluster().hasElectedUncleanly() || health.cluster().hasLostRecords()) {
            change(ChangeRequest.newBuilder().setClearDataLoss(true));
        }
        for (var answer : answers.entrySet()) {
            if (answer.getValue().getIncidentCount() > 0) {
                clearIncidents(answer.getKey());
            }
        }
        return health;
    }

    /** Returns why the drained broker is not safe to stop, or empty if it is. */
    public Optional<String> drain(int id) throws InterruptedException {
        // A decommissioned broker is drained already, and must not be opened to replicas again.
        if (currentHealth()
                .broker(id)
                .filter(known -> known.getService() == Service.RETIRED)
                .isEmpty()) {
            setService(id, Service.DRAINED);
        }
        // The controller answers only after it has moved every leadership that it can.
        Health health = currentHealth();
        BrokerSurvey broker = health.broker(id).orElseThrow();
        return broker.getLeaders() > 0
                ? Optional.of("it leads %s that no other broker can"
                        .formatted(Health.countOf(broker.getLeaders(), "partition")))
                : health.whyNotToStop(broker);
    }

    /** Closes a broker to new replicas, and returns the moves that empty it. */
    public List<PartitionMove> decommission(int id) throws InterruptedException {
        var goal = PlanMovesRequest.newBuilder().setEvacuateBroker(id);
        // This plan only checks feasibility. The real one is made once no new replica can land on the broker.
        plan(goal);
        setService(id, Service.RETIRED);
        return plan(goal);
    }

    /** Waits until the broker has deleted the logs that were moved away, and returns how many replicas it still has. */
    public int awaitReleased(int id) throws InterruptedException {
        Predicate<BrokerSurvey> isDeleting =
                broker -> broker.getStatus() == BrokerSurvey.Status.UP && broker.getReleased() > 0;
        return await(health -> health.broker(id).filter(isDeleting).isEmpty(), any -> {})
                .broker(id)
                .orElseThrow(() -> new ApiException(ErrorCode.INVALID_REQUEST, "The cluster has no broker " + id + "."))
                .getReplicas();
    }

    public void setService(int broker, Service service) throws InterruptedException {
        change(ChangeRequest.newBuilder()
                .setSetService(
                        ChangeRequest.SetService.newBuilder().setBroker(broker).setService(service)));
    }

    public void startMoves(List<PartitionMove> moves, OptionalLong bytesPerSecond) throws InterruptedException {
        for (List<PartitionMove> some : Lists.partition(moves, MOVES_PER_REQUEST)) {
            var start = ChangeRequest.StartMoves.newBuilder().addAllMoves(some);
            bytesPerSecond.ifPresent(start::setBytesPerSecond);
            change(ChangeRequest.newBuilder().setStartMoves(start));
        }
    }

    /** @param broker its id, or empty for all brokers */
    public void alterSettings(String broker, Map<String, String> set, Set<String> unset) throws InterruptedException {
        var values = OwnerSettings.newBuilder().setName(broker).putAllValues(set);
        change(ChangeRequest.newBuilder()
                .setAlterSettings(SettingsChange.newBuilder().setSet(values).addAllUnset(unset)));
    }

    /**
     * Returns each live broker's status, by id, without retrying. The response of a broker that cannot be reached holds
     * only the error. An authorization failure is thrown.
     */
    private Map<Integer, SurveyResponse> survey() throws InterruptedException {
        Retry retry = new Retry(cluster);
        Map<Integer, CompletableFuture<SurveyResponse>> asked = new TreeMap<>();
        liveBrokers(retry)
                .forEach(broker -> asked.put(
                        broker.getId(),
                        cluster.call(
                                broker.getId(),
                                OperatorGrpc.getSurveyMethod(),
                                SurveyRequest.getDefaultInstance(),
                                SURVEY_TIMEOUT)));
        Map<Integer, SurveyResponse> answers = new TreeMap<>();
        for (var question : asked.entrySet()) {
            try {
                answers.put(question.getKey(), retry.await(question.getValue()));
            } catch (ApiException failure) {
                answers.put(
                        question.getKey(),
                        SurveyResponse.newBuilder().setError(failure.toProto()).build());
            }
        }
        for (SurveyResponse answer : answers.values()) {
            ClientErrors.check(answer.getError().getCode() == ErrorCode.NOT_AUTHORIZED, answer.getError());
        }
        return answers;
    }

    private List<BrokerMetadata> liveBrokers(Retry retry) throws InterruptedException {
        try {
            return retry.await(cluster.metadata(GetMetadataRequest.getDefaultInstance()))
                    .getBrokersList();
        } catch (ApiException failure) {
            throw cluster.fatalError().filter(ClientErrors::isAuthFailure).orElse(failure);
        }
    }

    public List<PartitionMove> plan(PlanMovesRequest.Builder goal) throws InterruptedException {
        return controller
                .askWithRetries(OperatorGrpc.getPlanMovesMethod(), goal.build(), PlanMovesResponse::getError)
                .getMovesList();
    }

    public ChangeResponse change(ChangeRequest.Builder change) throws InterruptedException {
        ChangeRequest request = change.build();
        Retry retry = new Retry(cluster);
        return retry.run(() -> controller.ask(retry, OperatorGrpc.getChangeMethod(), request, response -> {
            boolean grownByEarlierAttempt =
                    retry.mayHaveChanged() && response.getError().getCode() == ErrorCode.INVALID_PARTITION_COUNT;
            ClientErrors.check(response.hasError() && !grownByEarlierAttempt, response.getError());
            return response;
        }));
    }

    public DescribeSettingsResponse describeSettings() throws InterruptedException {
        return controller.askWithRetries(
                OperatorGrpc.getDescribeSettingsMethod(),
                DescribeSettingsRequest.getDefaultInstance(),
                DescribeSettingsResponse::getError);
    }

    /** Clears the incidents that one broker reports, without retrying. */
    private void clearIncidents(int broker) throws InterruptedException {
        var response = new Retry(cluster)
                .await(cluster.call(
                        broker,
                        OperatorGrpc.getClearIncidentsMethod(),
                        ClearIncidentsRequest.getDefaultInstance(),
                        cluster.settings().requestTimeout()));
        ClientErrors.check(response.hasError(), response.getError());
    }

    /**
     * Gets a recovery plan from the first bootstrap broker that answers, and then sends the request to the broker with
     * the newest copy of the metadata. It does not retry.
     */
    public RecoverResponse recover(RecoverRequest request) throws InterruptedException {
        Iterator<Address> addresses = cluster.settings().bootstrap().iterator();
        while (true) {
            Address address = addresses.next();
            RecoverResponse plan;
            try {
                plan = recover(address, request.toBuilder().clearExecute().build());
            } catch (ApiException failure) {
                if (!addresses.hasNext() || !ClientErrors.isRetriable(failure)) {
                    throw failure;
                }
                continue;
            }
            RecoverResponse response =
                    recover(plan.getAskInstead().isEmpty() ? address : Address.parse(plan.getAskInstead()), request);
            if (!response.getAskInstead().isEmpty()) {
                throw new ApiException(
                        ErrorCode.UNAVAILABLE,
                        "A broker with newer metadata has just started. Nothing was changed. Run this again.");
            }
            return response;
        }
    }

    private RecoverResponse recover(Address broker, RecoverRequest request) throws InterruptedException {
        RecoverResponse response = new Retry(cluster)
                .await(cluster.call(
                        broker,
                        OperatorGrpc.getRecoverMethod(),
                        request,
                        request.getExecute()
                                ? cluster.settings().apiTimeout()
                                : cluster.settings().setupTimeout()));
        ClientErrors.check(response.hasError(), response.getError());
        return response;
    }
}
