package io.tideline.it.mirror;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tideline.testing.Eventually;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;

/** Producers that write to a topic of each kind in each codec, until they are stopped. One transaction in three aborts. */
final class MixedLoad implements AutoCloseable {
    static final List<String> CODECS = List.of("none", "gzip", "snappy", "lz4", "zstd");
    static final int RECORDS_PER_ROUND = 10;
    private static final int KEYS = 25;

    enum Kind {
        PLAIN,
        TRIMMED,
        COMPACTED,
        TRANSACTIONAL;

        Map<String, String> settings() {
            return switch (this) {
                case PLAIN -> Map.of("retention.ms", "86400000");
                case TRIMMED -> Map.of("message.timestamp.type", "LogAppendTime");
                case COMPACTED ->
                    Map.of("cleanup.policy", "compact", "segment.ms", "1000", "min.cleanable.dirty.ratio", "0.01");
                case TRANSACTIONAL -> Map.of();
            };
        }

        TopicPartition in(String codec) {
            return new TopicPartition("load." + name().toLowerCase(Locale.ROOT) + "." + codec, 0);
        }

        List<TopicPartition> partitions() {
            return CODECS.stream().map(this::in).toList();
        }
    }

    private final KafkaClients clients;
    private final ExecutorService threads = Executors.newFixedThreadPool(CODECS.size());
    private final List<Future<?>> writers = new ArrayList<>();
    private final AtomicLongArray rounds = new AtomicLongArray(CODECS.size());
    private volatile boolean writing = true;

    MixedLoad(KafkaClients clients) {
        this.clients = clients;
    }

    static List<TopicPartition> partitions() {
        return Stream.of(Kind.values())
                .flatMap(kind -> kind.partitions().stream())
                .toList();
    }

    static void createTopics(KafkaClients clients) throws ExecutionException, InterruptedException {
        List<NewTopic> topics = Stream.of(Kind.values())
                .flatMap(kind -> kind.partitions().stream()
                        .map(partition -> new NewTopic(partition.topic(), 1, (short) 3).configs(kind.settings())))
                .toList();
        clients.admin().createTopics(topics).all().get();
    }

    MixedLoad start() {
        IntStream.range(0, CODECS.size()).forEach(codec -> writers.add(threads.submit(() -> write(codec))));
        return this;
    }

    /** Waits until every topic has had a few more rounds. Fails at once if a producer has failed. */
    void awaitProgress() {
        List<Long> before =
                IntStream.range(0, CODECS.size()).mapToObj(rounds::get).toList();
        Eventually.get(
                () -> {
                    for (Future<?> writer : writers) {
                        if (writer.isDone()) {
                            writer.get();
                        }
                    }
                    return IntStream.range(0, CODECS.size())
                            .allMatch(codec -> rounds.get(codec) > before.get(codec) + 2);
                },
                Boolean::booleanValue);
    }

    /** How many records were acked in each topic of this codec, or committed in the transactional one. */
    long written(String codec) {
        return rounds.get(CODECS.indexOf(codec)) * RECORDS_PER_ROUND;
    }

    void finish() throws ExecutionException, InterruptedException, TimeoutException {
        writing = false;
        for (Future<?> writer : writers) {
            writer.get(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS);
        }
    }

    @Override
    public void close() {
        writing = false;
        threads.shutdownNow();
    }

    private Void write(int index) throws ExecutionException, InterruptedException {
        String codec = CODECS.get(index);
        // Each round waits for its acks, so the linger sets a pace that leaves a starting broker some CPU.
        try (var plain = clients.producer(Map.of("compression.type", codec, "linger.ms", 300));
                var atomic = clients.producer(Map.of("compression.type", codec, "transactional.id", "load." + codec))) {
            atomic.initTransactions();
            for (; writing; rounds.incrementAndGet(index)) {
                long round = rounds.get(index);
                if (round % 2 == 0) {
                    atomic.beginTransaction();
                    send(atomic, codec, round, Kind.TRANSACTIONAL);
                    atomic.abortTransaction();
                }
                atomic.beginTransaction();
                send(atomic, codec, round, Kind.TRANSACTIONAL);
                send(plain, codec, round, Kind.PLAIN, Kind.TRIMMED, Kind.COMPACTED);
                atomic.commitTransaction();
            }
        }
        return null;
    }

    /** Every seventh record is a tombstone. */
    private static void send(KafkaProducer<String, String> producer, String codec, long round, Kind... kinds)
            throws ExecutionException, InterruptedException {
        List<Future<RecordMetadata>> acks = new ArrayList<>();
        for (Kind kind : kinds) {
            for (long n = round * RECORDS_PER_ROUND; n < (round + 1) * RECORDS_PER_ROUND; n++) {
                var record = new ProducerRecord<>(
                        kind.in(codec).topic(), "key" + n % KEYS, n % 7 == 6 ? null : (n + " ").repeat(20));
                record.headers().add("round", String.valueOf(round).getBytes(UTF_8));
                acks.add(producer.send(record));
            }
        }
        for (Future<RecordMetadata> ack : acks) {
            ack.get();
        }
    }
}
