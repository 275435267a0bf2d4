package io.tideline.client.internal.admin;

import io.tideline.internal.BrokerSurvey;
import io.tideline.internal.Incident;
import io.tideline.internal.PartitionSample;
import io.tideline.internal.Service;
import io.tideline.internal.SurveyResponse;
import io.tideline.model.ApiException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * A cluster's health, combined from the answers of all its brokers.
 *
 * @param cluster the most trustworthy of their views, or an empty one if none answered
 * @param problems one sentence for each
 * @param incidents one sentence for each loss of records, until an operator clears it
 * @param current whether {@code cluster} is the controller's view, and that is in touch with ZooKeeper
 * @param silent the live brokers that did not answer
 */
public record Health(
        SurveyResponse cluster,
        List<String> problems,
        List<String> incidents,
        boolean current,
        long bytesToMove,
        List<Integer> silent) {
    static Health unreachable(ApiException failure) {
        return new Health(
                SurveyResponse.getDefaultInstance(), List.of(failure.getMessage()), List.of(), false, 0, List.of());
    }

    static Health of(Map<Integer, SurveyResponse> answers) {
        SurveyResponse cluster = answers.values().stream()
                .filter(answer -> !answer.hasError())
                .max(Comparator.comparing((SurveyResponse answer) ->
                                answer.getZookeeperTrouble().isEmpty())
                        .thenComparing(Health::isOfController))
                .orElse(SurveyResponse.getDefaultInstance());
        List<String> problems = new ArrayList<>();
        answers.forEach((broker, answer) -> addOwnTroubles(broker, answer, problems));
        if (!cluster.hasControllerId() && (cluster.getBrokersCount() > 0 || answers.isEmpty())) {
            problems.add("There is no controller, so nothing fails over. Check ZooKeeper.");
        }
        cluster.getBrokersList().forEach(broker -> addTroubles(broker, problems));
        add(cluster.getOffline(), "Without a leader", "Bring back the brokers and disks that held them.", problems);
        cluster.getAwaitedList()
                .forEach(awaited -> problems.add(
                        "Waiting for %s: %s.".formatted(awaited.getWhat(), describe(awaited.getPartitions()))));
        add(cluster.getBelowMinIsr(), "Refusing acks=all writes", "Too few of their replicas are in sync.", problems);
        add(cluster.getUnderReplicated(), "Under-replicated", "They still take writes.", problems);
        return new Health(
                cluster,
                problems,
                incidentsIn(cluster, answers),
                isOfController(cluster) && cluster.getZookeeperTrouble().isEmpty(),
                answers.values().stream()
                        .mapToLong(SurveyResponse::getBytesToMove)
                        .sum(),
                answers.entrySet().stream()
                        .filter(answer -> answer.getValue().hasError())
                        .map(Map.Entry::getKey)
                        .toList());
    }

    public boolean isHealthy() {
        return problems.isEmpty() && incidents.isEmpty();
    }

    public Optional<BrokerSurvey> broker(int id) {
        return cluster.getBrokersList().stream()
                .filter(broker -> broker.getId() == id)
                .findFirst();
    }

    /** Empty if no partition would stop taking acks=all writes. */
    public Optional<String> whyNotToStop(BrokerSurvey broker) {
        if (!current) {
            return Optional.of("no controller is at hand to move its partitions");
        }
        return broker.getNeededBy().getCount() == 0
                ? Optional.empty()
                : Optional.of("writes would stop on " + describe(broker.getNeededBy()));
    }

    public static boolean isGoneForGood(BrokerSurvey broker) {
        return broker.getService() == Service.RETIRED
                && broker.getReplicas() == 0
                && broker.getStatus() != BrokerSurvey.Status.UP;
    }

    public static String describe(PartitionSample sample) {
        return "%s (%s%s)"
                .formatted(
                        countOf(sample.getCount(), "partition"),
                        String.join(", ", sample.getNamesList()),
                        sample.getCount() > sample.getNamesCount() ? ", ..." : "");
    }

    static String countOf(int count, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
    }

    private static List<String> incidentsIn(SurveyResponse cluster, Map<Integer, SurveyResponse> answers) {
        List<String> incidents = new ArrayList<>();
        add(cluster.getLostRecords(), "Records lost", "An operator elected a replica that had no log.", incidents);
        add(
                cluster.getElectedUncleanly(),
                "Unclean election",
                "No replica was known to be complete, so acked records may be missing.",
                incidents);
        answers.forEach((broker, answer) -> {
            answer.getIncidentsList()
                    .forEach(incident -> incidents.add("%s on broker %d: %s."
                            .formatted(
                                    incident.getKind() == Incident.Kind.RECORDS_LOST ? "Records lost" : "Set aside",
                                    broker,
                                    incident.getDescription())));
            if (answer.getIncidentCount() > answer.getIncidentsCount()) {
                incidents.add("Broker %d has %d more of these."
                        .formatted(broker, answer.getIncidentCount() - answer.getIncidentsCount()));
            }
        });
        return incidents;
    }

    private static boolean isOfController(SurveyResponse answer) {
        return answer.hasControllerId() && answer.getControllerId() == answer.getAnsweredBy();
    }

    private static void addOwnTroubles(int broker, SurveyResponse answer, List<String> problems) {
        if (answer.hasError()) {
            problems.add("Broker %d does not answer. %s"
                    .formatted(broker, answer.getError().getMessage()));
        }
        if (!answer.getZookeeperTrouble().isEmpty()) {
            problems.add(
                    "Broker %d is out of touch with ZooKeeper. %s".formatted(broker, answer.getZookeeperTrouble()));
        }
        problems.addAll(answer.getMirrorProblemsList());
        answer.getDiskTroublesList().forEach(trouble -> problems.add("Broker %d: %s.".formatted(broker, trouble)));
    }

    private static void addTroubles(BrokerSurvey broker, List<String> problems) {
        if (isGoneForGood(broker)) {
            return;
        }
        int id = broker.getId();
        switch (broker.getStatus()) {
            case UP ->
                broker.getSuspectsList()
                        .forEach(
                                other -> problems.add("Broker %d has lost touch with broker %d.".formatted(id, other)));
            case JOINING -> problems.add("Broker %d is waiting for the controller to admit it.".formatted(id));
            case STOPPING -> problems.add("Broker %d is stopping, or its disk is stuck.".formatted(id));
            case FENCED -> problems.add("Broker %d is fenced: it has died, frozen or been cut off.".formatted(id));
            default ->
                problems.add("Broker %d is down. Start it, or give it up with 'tideline cluster decommission %d'."
                        .formatted(id, id));
        }
    }

    private static void add(PartitionSample sample, String what, String advice, List<String> problems) {
        if (sample.getCount() > 0) {
            problems.add("%s: %s. %s".formatted(what, describe(sample), advice));
        }
    }
}
