package io.tideline.it.stored;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.testing.Eventually;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;

/** Fills a new cluster with a little of everything that a broker or ZooKeeper stores. */
record SampleWriter(OpenedCluster cluster, Admin admin) {
    /** The name of a topic, and of the transaction that is left open in it, between two plain records. */
    static final String UNFINISHED = "unfinished";

    private static final Duration TRANSACTION_TIMEOUT = Duration.ofMinutes(1);
    private static final long TIMESTAMP = Instant.parse("2020-01-01T00:00:00Z").toEpochMilli();
    private static final Map<String, String> SMALL_SEGMENTS =
            Map.of("segment.bytes", "1024", "index.interval.bytes", "200");

    /** Returns the {@link Inventory} of the cluster, as it was just before it stopped. */
    static Set<String> writeTo(Path directory) throws Exception {
        try (var cluster = new OpenedCluster(directory)) {
            cluster.start();
            cluster.createAdministrator();
            try (Admin admin = cluster.admin()) {
                new SampleWriter(cluster, admin).firstRun();
            }
        }
        // A restart begins a leader epoch, and makes ZooKeeper write a snapshot. What follows is only in its log.
        try (var cluster = new OpenedCluster(directory)) {
            cluster.start();
            try (Admin admin = cluster.admin()) {
                new SampleWriter(cluster, admin).secondRun();
                Set<String> inventory = Inventory.of(cluster);
                assertThat(admin.describeTransactions(List.of(UNFINISHED))
                                .description(UNFINISHED)
                                .get()
                                .state())
                        .isEqualTo(TransactionState.ONGOING);
                return inventory;
            }
        }
    }

    private void firstRun() throws Exception {
        create("plain", 2, SMALL_SEGMENTS);
        create("compressed", 1, Map.of("max.message.bytes", "500000"));
        create(
                "compacted",
                1,
                Map.of("cleanup.policy", "compact", "segment.bytes", "1024", "min.cleanable.dirty.ratio", "0.01"));
        create("trimmed", 1, SMALL_SEGMENTS);
        create("transactions", 1, SMALL_SEGMENTS);
        create("deleted", 1, Map.of());
        writePlain("first");
        writeCompressed();
        writeCompacted();
        writeTrimmed();
        writeTransactions("first");
        grantAccess();
    }

    private void secondRun() throws Exception {
        create(UNFINISHED, 1, Map.of("message.timestamp.type", "LogAppendTime"));
        admin.deleteTopics(List.of("deleted")).all().get();
        admin.createPartitions(Map.of("compressed", NewPartitions.increaseTo(2)))
                .all()
                .get();
        writePlain("second");
        writeTransactions("second");
        commitOffsets("classic", 3);
        commitOffsets("consumer", 5);
        leaveTransactionOpen();
    }

    private void create(String topic, int partitions, Map<String, String> settings) throws Exception {
        admin.createTopics(List.of(new NewTopic(topic, partitions, (short) 1).configs(settings)))
                .all()
                .get();
    }

    private void writePlain(String run) throws Exception {
        try (var producer = cluster.producer(Map.of())) {
            for (int i = 0; i < 12; i++) {
                var record = new ProducerRecord<>(
                        "plain", i < 11 ? 0 : 1, TIMESTAMP + i, i == 0 ? null : "k" + i, run + " " + i);
                record.headers().add("padding", new byte[100]).add("nothing", null);
                producer.send(record).get();
            }
        }
    }

    private void writeCompressed() {
        for (String codec : List.of("gzip", "snappy", "lz4", "zstd")) {
            try (var producer = cluster.producer(Map.of("compression.type", codec, "linger.ms", "60000"))) {
                producer.send(record("compressed", "a", codec));
                producer.send(record("compressed", "b", codec));
            }
        }
    }

    private void writeCompacted() throws Exception {
        try (var producer = cluster.producer(Map.of())) {
            for (int i = 0; i < 20; i++) {
                producer.send(record("compacted", "k" + i % 3, "v" + i)).get();
            }
            producer.send(record("compacted", "k0", null)).get();
            producer.send(segmentFiller("compacted")).get();
        }
        Eventually.check(
                () -> assertThat(cluster.committedValues("compacted")).containsExactly("v17", "v19", null, "filler"));
    }

    /** The first producer's batches go, so that only a snapshot remembers it. */
    private void writeTrimmed() throws Exception {
        try (var first = cluster.producer(Map.of());
                var second = cluster.producer(Map.of())) {
            first.send(record("trimmed", null, "gone")).get();
            second.send(segmentFiller("trimmed")).get();
            second.send(record("trimmed", null, "hidden")).get();
            second.send(record("trimmed", null, "kept")).get();
        }
        admin.deleteRecords(Map.of(new TopicPartition("trimmed", 0), RecordsToDelete.beforeOffset(3)))
                .all()
                .get();
    }

    private void writeTransactions(String run) throws Exception {
        try (var producer = cluster.producer(Map.of("transactional.id", "finished"))) {
            producer.initTransactions();
            for (int i = 0; i < 4; i++) {
                boolean commit = i % 2 == 0;
                producer.beginTransaction();
                producer.send(record("transactions", run, commit ? "committed" : "aborted"))
                        .get();
                try (var outsider = cluster.consumer(Map.of("group.id", "transactional"))) {
                    producer.sendOffsetsToTransaction(
                            Map.of(new TopicPartition("plain", 0), new OffsetAndMetadata(i)), outsider.groupMetadata());
                }
                if (commit) {
                    producer.commitTransaction();
                } else {
                    producer.abortTransaction();
                }
            }
        }
    }

    private void commitOffsets(String protocol, long offset) {
        try (var member = cluster.consumer(Map.of(
                "group.id",
                protocol,
                "group.protocol",
                protocol,
                "enable.auto.commit",
                "false",
                "fetch.max.wait.ms",
                "10"))) {
            member.subscribe(List.of("plain"));
            Eventually.check(() -> {
                member.poll(Duration.ofMillis(10));
                assertThat(member.assignment()).hasSize(2);
            });
            member.commitSync(Map.of(
                    new TopicPartition("plain", 0), new OffsetAndMetadata(offset, "a note"),
                    new TopicPartition("plain", 1), new OffsetAndMetadata(1)));
        }
    }

    private void leaveTransactionOpen() throws Exception {
        var open = cluster.producer(Map.of(
                "transactional.id",
                UNFINISHED,
                "transaction.timeout.ms",
                String.valueOf(TRANSACTION_TIMEOUT.toMillis())));
        try (var plain = cluster.producer(Map.of())) {
            plain.send(record(UNFINISHED, null, "before")).get();
            open.initTransactions();
            open.beginTransaction();
            open.send(record(UNFINISHED, null, "never committed")).get();
            plain.send(record(UNFINISHED, null, "after")).get();
        } finally {
            // Given any time, it would abort.
            open.close(Duration.ZERO);
        }
    }

    private void grantAccess() throws Exception {
        for (ScramMechanism mechanism : List.of(ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512)) {
            var credential = new UserScramCredentialUpsertion(
                    OpenedCluster.APP.user(), new ScramCredentialInfo(mechanism, 4096), OpenedCluster.APP.password());
            admin.alterUserScramCredentials(List.of(credential)).all().get();
        }
        admin.createAcls(List.of(
                        acl(
                                ResourceType.TOPIC,
                                "*",
                                PatternType.LITERAL,
                                "*",
                                AclOperation.WRITE,
                                AclPermissionType.ALLOW),
                        acl(
                                ResourceType.TOPIC,
                                "comp",
                                PatternType.PREFIXED,
                                "*",
                                AclOperation.WRITE,
                                AclPermissionType.DENY),
                        acl(
                                ResourceType.GROUP,
                                "classic",
                                PatternType.LITERAL,
                                "127.0.0.1",
                                AclOperation.READ,
                                AclPermissionType.ALLOW)))
                .all()
                .get();
    }

    private static AclBinding acl(
            ResourceType type,
            String name,
            PatternType pattern,
            String host,
            AclOperation operation,
            AclPermissionType permission) {
        return new AclBinding(
                new ResourcePattern(type, name, pattern),
                new AccessControlEntry("User:" + OpenedCluster.APP.user(), host, operation, permission));
    }

    private static ProducerRecord<String, String> record(String topic, String key, String value) {
        return new ProducerRecord<>(topic, 0, TIMESTAMP, key, value);
    }

    /** Too large to share a segment, so it closes the one before it. */
    private static ProducerRecord<String, String> segmentFiller(String topic) {
        ProducerRecord<String, String> record = record(topic, "filler", "filler");
        record.headers().add("padding", new byte[1024]);
        return record;
    }
}
