package io.tideline.server.kafka.admin;

import io.tideline.log.manager.DirectoryUsage;
import io.tideline.loop.Reply;
import io.tideline.model.PartitionName;
import io.tideline.server.broker.ClientSession;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.kafka.common.message.DescribeLogDirsRequestData;
import org.apache.kafka.common.message.DescribeLogDirsRequestData.DescribableLogDirTopic;
import org.apache.kafka.common.message.DescribeLogDirsResponseData;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsPartition;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsResult;
import org.apache.kafka.common.message.DescribeLogDirsResponseData.DescribeLogDirsTopic;
import org.apache.kafka.common.protocol.Errors;

/** Handles DescribeLogDirs, which reports this broker's disk space and partition sizes. */
public record DescribeLogDirsHandler(ClientSession session) implements ApiHandler {
    private static final int FIRST_WITH_ERROR = 3;

    @Override
    public void handle(KafkaRequest call) {
        Predicate<PartitionName> wanted = wantedBy(call.read(DescribeLogDirsRequestData::new));
        session.describeLogDirectories(Reply.of(
                directories -> call.guard(() -> call.answer(new DescribeLogDirsResponseData()
                        .setResults(directories.stream()
                                .map(directory -> describe(directory, wanted))
                                .toList()))),
                denial -> call.answer(new DescribeLogDirsResponseData()
                        .setErrorCode(
                                call.version() >= FIRST_WITH_ERROR
                                        ? ApiError.of(denial).code()
                                        : 0))));
    }

    private static Predicate<PartitionName> wantedBy(DescribeLogDirsRequestData request) {
        if (request.topics() == null) {
            return name -> true;
        }
        Set<PartitionName> named = new HashSet<>();
        for (DescribableLogDirTopic topic : request.topics()) {
            topic.partitions().forEach(partition -> named.add(new PartitionName(topic.topic(), partition)));
        }
        return named::contains;
    }

    private static DescribeLogDirsResult describe(DirectoryUsage directory, Predicate<PartitionName> wanted) {
        var result = new DescribeLogDirsResult()
                .setLogDir(directory.path().toAbsolutePath().toString());
        directory
                .space()
                .ifPresentOrElse(
                        space -> result.setTotalBytes(space.totalBytes()).setUsableBytes(space.usableBytes()),
                        () -> result.setErrorCode(Errors.KAFKA_STORAGE_ERROR.code()));
        Map<String, DescribeLogDirsTopic> byTopic = new LinkedHashMap<>();
        directory.logBytes().forEach((name, bytes) -> {
            if (wanted.test(name)) {
                byTopic.computeIfAbsent(name.topic(), topic -> new DescribeLogDirsTopic().setName(topic))
                        .partitions()
                        .add(new DescribeLogDirsPartition()
                                .setPartitionIndex(name.partition())
                                .setPartitionSize(bytes));
            }
        });
        return result.setTopics(List.copyOf(byTopic.values()));
    }
}
