package io.tideline.server.grpc;

import io.grpc.stub.StreamObserver;
import io.tideline.coordinator.access.AccessRules;
import io.tideline.coordinator.cluster.controller.ElectLeaders;
import io.tideline.coordinator.cluster.image.DecommissionState;
import io.tideline.coordinator.cluster.image.LiveSettings;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.cluster.recovery.MetadataRecovery;
import io.tideline.coordinator.cluster.recovery.RecoveryPlan;
import io.tideline.internal.ChangeRequest;
import io.tideline.internal.ChangeResponse;
import io.tideline.internal.ClearIncidentsRequest;
import io.tideline.internal.ClearIncidentsResponse;
import io.tideline.internal.DescribeSettingsRequest;
import io.tideline.internal.DescribeSettingsResponse;
import io.tideline.internal.OperatorGrpc;
import io.tideline.internal.PartitionMove;
import io.tideline.internal.PlanMovesRequest;
import io.tideline.internal.PlanMovesResponse;
import io.tideline.internal.RecoverRequest;
import io.tideline.internal.RecoverResponse;
import io.tideline.internal.SurveyRequest;
import io.tideline.internal.SurveyResponse;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.server.broker.ClientSession;
import io.tideline.server.settings.SettingsCodec;
import io.tideline.server.topic.TopicOperations;
import io.tideline.v1.ErrorCode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/** The gRPC service {@code tideline.internal.Operator}, which the {@code cluster} commands call. */
final class OperatorService extends OperatorGrpc.OperatorImplBase {
    @Override
    public void survey(SurveyRequest request, StreamObserver<SurveyResponse> call) {
        Reply<SurveyResponse> reply = UnaryResponses.replyTo(
                call,
                health -> health,
                error -> SurveyResponse.newBuilder().setError(error).build());
        reply.survives(() -> AuthInterceptor.session().inspector().describeHealth(reply));
    }

    @Override
    public void planMoves(PlanMovesRequest request, StreamObserver<PlanMovesResponse> call) {
        Reply<List<PartitionMove>> reply = UnaryResponses.replyTo(
                call,
                moves -> PlanMovesResponse.newBuilder().addAllMoves(moves).build(),
                error -> PlanMovesResponse.newBuilder().setError(error).build());
        reply.survives(() -> AuthInterceptor.session().inspector().plan(request, reply));
    }

    @Override
    public void change(ChangeRequest request, StreamObserver<ChangeResponse> call) {
        Reply<MetadataImage> reply = UnaryResponses.replyTo(
                call,
                view -> ChangeResponse.newBuilder()
                        .addAllLeaderless(leaderless(request.getElectUncleanly(), view))
                        .build(),
                error -> ChangeResponse.newBuilder().setError(error).build());
        switch (request.getChangeCase()) {
            case START_MOVES -> startMoves(request.getStartMoves(), reply);
            case SET_SERVICE -> setService(request.getSetService(), reply);
            case ELECT_UNCLEANLY -> electUncleanly(request.getElectUncleanly(), reply);
            case GROW_TOPIC ->
                topics().growTo(
                                request.getGrowTopic().getTopic(),
                                request.getGrowTopic().getPartitions(),
                                List.of(),
                                reply);
            case CLEAR_DATA_LOSS -> topics().clearDataLoss(reply);
            case ALTER_SETTINGS ->
                reply.survives(() -> topics().alterSettings(SettingsCodec.decode(request.getAlterSettings()), reply));
            case CHANGE_NOT_SET -> reply.fail(unknown("change"));
        }
    }

    @Override
    public void describeSettings(DescribeSettingsRequest request, StreamObserver<DescribeSettingsResponse> call) {
        Reply<LiveSettings> reply = UnaryResponses.replyTo(
                call,
                SettingsCodec::describeBrokers,
                error -> DescribeSettingsResponse.newBuilder().setError(error).build());
        reply.survives(() -> reply.ok(AuthInterceptor.session().liveSettings().all()));
    }

    @Override
    public void clearIncidents(ClearIncidentsRequest request, StreamObserver<ClearIncidentsResponse> call) {
        AuthInterceptor.session()
                .clearIncidents(UnaryResponses.replyTo(
                        call,
                        view -> ClearIncidentsResponse.getDefaultInstance(),
                        error -> ClearIncidentsResponse.newBuilder()
                                .setError(error)
                                .build()));
    }

    @Override
    public void recover(RecoverRequest request, StreamObserver<RecoverResponse> call) {
        ClientSession session = AuthInterceptor.session();
        session.recover(
                Set.copyOf(request.getWithoutList()),
                request.getExecute(),
                UnaryResponses.replyTo(
                        call,
                        outcome -> describe(outcome, session.brokerId()),
                        error -> RecoverResponse.newBuilder().setError(error).build()));
    }

    private static RecoverResponse describe(MetadataRecovery.Outcome outcome, int self) {
        if (outcome instanceof MetadataRecovery.AskBroker other) {
            return RecoverResponse.newBuilder()
                    .setAskInstead(other.source().grpcAddress().toString())
                    .build();
        }
        RecoveryPlan plan = ((MetadataRecovery.Planned) outcome).plan();
        AccessRules access = plan.copy().access();
        return RecoverResponse.newBuilder()
                .setClusterId(plan.copy().clusterId())
                .setSource(self)
                .addAllWaiting(plan.waiting().keySet())
                .addAllAbsent(plan.absentBrokers())
                .setTopics(plan.copy().topics().size())
                .setPartitions(plan.partitions())
                .setUncertainPartitions(plan.uncertainPartitions())
                .setUsers((int) access.credentials().stream()
                        .map(credential -> credential.key().user())
                        .distinct()
                        .count())
                .setAcls(access.acls().size())
                .build();
    }

    private static void startMoves(ChangeRequest.StartMoves request, Reply<MetadataImage> reply) {
        Map<PartitionName, List<Integer>> targets = new LinkedHashMap<>();
        request.getMovesList()
                .forEach(
                        move -> targets.put(new PartitionName(move.getTopic(), move.getPartition()), move.getToList()));
        OptionalLong rate =
                request.hasBytesPerSecond() ? OptionalLong.of(request.getBytesPerSecond()) : OptionalLong.empty();
        topics().move(targets, rate, reply);
    }

    private static void setService(ChangeRequest.SetService request, Reply<MetadataImage> reply) {
        int id = request.getBroker();
        switch (request.getService()) {
            case IN_SERVICE -> topics().withdraw(id, Optional.empty(), reply);
            case DRAINED -> topics().withdraw(id, Optional.of(DecommissionState.DRAINED), reply);
            case RETIRED -> topics().withdraw(id, Optional.of(DecommissionState.RETIRED), reply);
            case UNRECOGNIZED -> reply.fail(unknown("kind of service"));
        }
    }

    private static void electUncleanly(ChangeRequest.ElectUncleanly request, Reply<MetadataImage> reply) {
        List<PartitionName> partitions = request.getPartitionsList().stream()
                .map(partition -> new PartitionName(request.getTopic(), partition))
                .toList();
        topics().elect(ElectLeaders.Kind.UNCLEAN, partitions, reply);
    }

    private static List<Integer> leaderless(ChangeRequest.ElectUncleanly election, MetadataImage view) {
        TopicImage topic = view.topics().get(election.getTopic());
        return election.getPartitionsList().stream()
                .filter(partition -> topic == null
                        || !topic.hasPartition(partition)
                        || topic.partitions().get(partition).leader().isEmpty())
                .toList();
    }

    private static ApiException unknown(String what) {
        return new ApiException(ErrorCode.INVALID_REQUEST, "The request names no " + what + " that this broker knows.");
    }

    private static TopicOperations topics() {
        return AuthInterceptor.session().topics();
    }
}
