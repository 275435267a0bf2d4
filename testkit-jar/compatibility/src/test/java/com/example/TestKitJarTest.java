package com.example;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.tideline.testkit.TidelineCluster;
import io.tideline.testkit.TidelineTest;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@TidelineTest(topics = "orders")
@Timeout(120)
class TestKitJarTest {
    private static final List<String> CODECS = List.of("none", "gzip", "snappy", "lz4", "zstd");

    /** The brokers inflate each batch, so both sides load their own native code for the last three codecs. */
    @Test
    void theUsersKafkaClientWorksWithEveryCodecThroughAFailover(TidelineCluster cluster) throws Exception {
        String servers = cluster.bootstrapServers();
        for (String codec : CODECS) {
            Map<String, Object> config =
                    Map.of("bootstrap.servers", servers, "enable.idempotence", true, "compression.type", codec);
            try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
                producer.send(new ProducerRecord<>("orders", codec)).get();
            }
        }
        cluster.leaderOf("orders", 0).kill();

        Map<String, Object> config =
                Map.of("bootstrap.servers", servers, "group.id", "billing", "auto.offset.reset", "earliest");
        List<String> read = new ArrayList<>();
        try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of("orders"));
            while (read.size() < CODECS.size()) {
                consumer.poll(Duration.ofSeconds(1)).forEach(record -> read.add(record.value()));
            }
        }
        assertEquals(CODECS, read);
    }

    @Test
    void theUsersKafkaClientKeepsItsVersion() throws IOException {
        var release = new Properties();
        try (InputStream file = KafkaProducer.class.getResourceAsStream("/kafka/kafka-version.properties")) {
            release.load(file);
        }
        assertEquals(System.getProperty("kafka.version"), release.getProperty("version"));
    }

    @Test
    void theJarShowsOnlyThePublicPackageAndItsHookForSpring() throws IOException, URISyntaxException {
        try (JarFile jar = openJar()) {
            List<String> others = jar.stream()
                    .map(JarEntry::getName)
                    .filter(name -> !name.matches(".*/|META-INF/tideline/.*|io/tideline/testkit/[^/]*\\.class"))
                    .toList();
            assertEquals(List.of(JarFile.MANIFEST_NAME, "META-INF/spring.factories"), others);
        }
    }

    @Test
    void theNoticeNamesEveryLibraryInTheJar() throws IOException, URISyntaxException {
        try (JarFile jar = openJar()) {
            String notice = new String(
                    jar.getInputStream(jar.getEntry("META-INF/tideline/NOTICE.txt"))
                            .readAllBytes(),
                    UTF_8);
            List<String> named = notice.lines()
                    .filter(line -> line.matches(" {2}[\\w*-]+ {2}.*"))
                    .map(line -> line.strip().replaceAll(" .*", "").replace("*", ".*"))
                    .toList();
            List<String> libraries = jar.stream()
                    .map(JarEntry::getName)
                    .filter(name -> name.matches("META-INF/tideline/(?!tideline-)[^/]+/"))
                    .map(name -> new File(name).getName())
                    .toList();
            assertFalse(libraries.isEmpty());
            assertEquals(
                    List.of(),
                    libraries.stream()
                            .filter(library -> named.stream().noneMatch(library::matches))
                            .toList());
        }
    }

    private static JarFile openJar() throws IOException, URISyntaxException {
        return new JarFile(new File(TidelineCluster.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI()));
    }
}
