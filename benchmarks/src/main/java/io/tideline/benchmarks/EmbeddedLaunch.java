package io.tideline.benchmarks;

import io.tideline.testkit.TidelineCluster;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * The program that {@link TestKitBenchmark} runs in a new JVM. Twice, it does what a user's test does: it starts an
 * embedded cluster, writes a record and reads it in a group. It has a user's class path, with none of our internals.
 */
public final class EmbeddedLaunch {
    static final String TEST_KIT = "tideline-testkit";
    static final String EMBEDDED_KAFKA = "EmbeddedKafka";
    /** The start of a line that gives two times in milliseconds: until a cluster was up, and until the record was read. */
    static final String RESULT = "result ";

    private static final String TOPIC = "orders";

    private record RunningCluster(String bootstrapServers, AutoCloseable stop) {}

    private EmbeddedLaunch() {}

    /** Takes the contender, and the wall-clock time in milliseconds at which this JVM was launched. */
    public static void main(String[] args) throws Exception {
        measure(args[0], Long.parseLong(args[1]));
        measure(args[0], System.currentTimeMillis());
    }

    private static void measure(String contender, long since) throws Exception {
        RunningCluster cluster = contender.equals(TEST_KIT) ? startTestKit() : startEmbeddedKafka();
        try {
            long up = System.currentTimeMillis();
            long read = writeAndRead(cluster.bootstrapServers());
            System.out.println(RESULT + (up - since) + " " + (read - since));
        } finally {
            cluster.stop().close();
        }
    }

    private static RunningCluster startTestKit() {
        TidelineCluster cluster =
                TidelineCluster.builder().brokers(3).topic(TOPIC, 1).start();
        return new RunningCluster(cluster.bootstrapServers(), cluster);
    }

    /** Starts the broker that {@code @EmbeddedKafka} starts. Reflection keeps Spring out of this module's build. */
    private static RunningCluster startEmbeddedKafka() throws ReflectiveOperationException {
        Class<?> type = Class.forName("org.springframework.kafka.test.EmbeddedKafkaKraftBroker");
        Object broker =
                type.getConstructor(int.class, int.class, String[].class).newInstance(1, 1, new String[] {TOPIC});
        type.getMethod("afterPropertiesSet").invoke(broker);
        return new RunningCluster(
                (String) type.getMethod("getBrokersAsString").invoke(broker),
                () -> type.getMethod("destroy").invoke(broker));
    }

    /** Returns the wall-clock time at which the record was read. */
    private static long writeAndRead(String servers) throws ExecutionException, InterruptedException {
        Map<String, Object> writer = Map.of("bootstrap.servers", servers);
        Map<String, Object> reader =
                Map.of("bootstrap.servers", servers, "group.id", "billing", "auto.offset.reset", "earliest");
        try (var producer = new KafkaProducer<>(writer, new StringSerializer(), new StringSerializer());
                var consumer = new KafkaConsumer<>(reader, new StringDeserializer(), new StringDeserializer())) {
            producer.send(new ProducerRecord<>(TOPIC, "first")).get();
            consumer.subscribe(List.of(TOPIC));
            if (consumer.poll(Duration.ofMinutes(1)).isEmpty()) {
                throw new IllegalStateException("The group read nothing for a minute.");
            }
            return System.currentTimeMillis();
        }
    }
}
