package io.tideline.server.kafka.admin;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.log.manager.DirectoryUsage;
import io.tideline.loop.Reply;
import io.tideline.model.PartitionName;
import io.tideline.server.broker.ClientSession;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import org.apache.kafka.common.message.AlterReplicaLogDirsRequestData;
import org.apache.kafka.common.message.AlterReplicaLogDirsResponseData;
import org.apache.kafka.common.message.AlterReplicaLogDirsResponseData.AlterReplicaLogDirPartitionResult;
import org.apache.kafka.common.message.AlterReplicaLogDirsResponseData.AlterReplicaLogDirTopicResult;
import org.apache.kafka.common.protocol.Errors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Handles AlterReplicaLogDirs, which a reassignment sends if its plan names directories. It succeeds for a replica that
 * is in the wanted directory already. A log never moves between the directories of one broker.
 */
public record AlterReplicaLogDirsHandler(ClientSession session) implements ApiHandler {
    private static final Logger LOG = LoggerFactory.getLogger(AlterReplicaLogDirsHandler.class);

    @Override
    public void handle(KafkaRequest call) {
        Map<PartitionName, String> wanted = new LinkedHashMap<>();
        for (var directory : call.read(AlterReplicaLogDirsRequestData::new).dirs()) {
            for (var topic : directory.topics()) {
                topic.partitions()
                        .forEach(partition -> wanted.put(new PartitionName(topic.name(), partition), directory.path()));
            }
        }
        Reply<List<DirectoryUsage>> reply = Reply.of(
                directories ->
                        call.guard(() -> answer(call, wanted, (name, path) -> outcomeOf(name, path, directories))),
                denial ->
                        answer(call, wanted, (name, path) -> ApiError.of(denial).error()));
        if (reply.survives(() -> session.access().require(AccessOperation.ALTER, AccessResource.CLUSTER))) {
            session.describeLogDirectories(reply);
        }
    }

    private Errors outcomeOf(PartitionName name, String path, List<DirectoryUsage> directories) {
        Optional<DirectoryUsage> target = directories.stream()
                .filter(directory ->
                        directory.path().toAbsolutePath().toString().equals(path))
                .findFirst();
        if (target.isEmpty()) {
            return Errors.LOG_DIR_NOT_FOUND;
        }
        if (target.get().space().isEmpty()) {
            return Errors.KAFKA_STORAGE_ERROR;
        }
        if (target.get().logBytes().containsKey(name)) {
            return Errors.NONE;
        }
        if (directories.stream().anyMatch(directory -> directory.logBytes().containsKey(name))) {
            return Errors.INVALID_REQUEST;
        }
        // On this code, Kafka's tool asks again until the reassignment has created the replica.
        return ApiError.attempt(() -> session.view().partition(name)).isEmpty()
                ? Errors.REPLICA_NOT_AVAILABLE
                : Errors.UNKNOWN_TOPIC_OR_PARTITION;
    }

    private static void answer(
            KafkaRequest call, Map<PartitionName, String> wanted, BiFunction<PartitionName, String, Errors> outcomes) {
        Map<String, AlterReplicaLogDirTopicResult> byTopic = new LinkedHashMap<>();
        int refusedMoves = 0;
        for (var entry : wanted.entrySet()) {
            PartitionName name = entry.getKey();
            Errors outcome = outcomes.apply(name, entry.getValue());
            refusedMoves += outcome == Errors.INVALID_REQUEST ? 1 : 0;
            byTopic.computeIfAbsent(name.topic(), topic -> new AlterReplicaLogDirTopicResult().setTopicName(topic))
                    .partitions()
                    .add(new AlterReplicaLogDirPartitionResult()
                            .setPartitionIndex(name.partition())
                            .setErrorCode(outcome.code()));
        }
        if (refusedMoves > 0) {
            // The response has no field for a message.
            LOG.warn(
                    "Refused to move {} logs between this broker's directories, which is not supported. Use \"any\" in the plan's log_dirs",
                    refusedMoves);
        }
        call.answer(new AlterReplicaLogDirsResponseData().setResults(List.copyOf(byTopic.values())));
    }
}
