package io.tideline.compatibility;

import io.tideline.client.internal.cluster.ConnectionSettings;
import io.tideline.client.internal.consumer.ConsumerSettings;
import io.tideline.client.internal.producer.ProducerSettings;
import io.tideline.coordinator.cluster.controller.TopicSettings;
import io.tideline.server.BrokerSettings;
import io.tideline.server.http.Routes;
import io.tideline.testing.Prerequisites;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.zookeeper.ZooKeeperSettings;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine;

/** The promises of {@code docs/compatibility.md} that can be written down as lines of text. */
enum Surface {
    CLIENT_API,
    PUBLIC_PROTOCOL,
    /** Not public, but brokers of two releases speak it to each other during a rolling upgrade. */
    INTERNAL_PROTOCOL,
    SETTINGS,
    COMMANDS,
    ROUTES,
    METERS;

    private static final Pattern METER = Pattern.compile("`((?:tideline|kafka)[._][\\w.]+)`");

    String fileName() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-') + ".txt";
    }

    Set<String> current() throws IOException, ReflectiveOperationException {
        Stream<String> facts = switch (this) {
            case CLIENT_API -> JavaApi.ofClient();
            case PUBLIC_PROTOCOL -> ProtoApi.ofPackage("tideline.v1");
            case INTERNAL_PROTOCOL -> ProtoApi.ofPackage("tideline.internal");
            case SETTINGS -> settings();
            case COMMANDS -> commands();
            case ROUTES -> Routes.paths().stream().filter(path -> !path.startsWith("/status/"));
            case METERS -> Stream.concat(metersIn("monitoring.md"), metersIn("client.md"));
        };
        return facts.collect(Collectors.toCollection(TreeSet::new));
    }

    private static Stream<String> settings() {

        return Map.of(
                        "broker", BrokerSettings.SET,
                        "topic", TopicSettings.SET,
                        "producer", ProducerSettings.ALL,
                        "consumer", ConsumerSettings.ALL,
                        "admin", ConnectionSettings.plus("admin"),
                        "zookeeper", ZooKeeperSettings.SET)
                .entrySet()
                .stream()
                .flatMap(
                        owner -> owner.getValue().all().stream().map(setting -> owner.getKey() + " " + setting.name()));
    }

    private static Stream<String> commands() throws ReflectiveOperationException {
        Method build = Class.forName("io.tideline.cli.Tideline")
                .getDeclaredMethod("commandLine", Console.class, String[].class);
        build.setAccessible(true);
        return CommandApi.of(
                ((CommandLine) build.invoke(null, Console.ofThisProcess(), new String[0])).getCommandSpec());
    }

    /** Other tests hold these pages to what brokers and clients report. */
    private static Stream<String> metersIn(String page) throws IOException {
        return Files.readAllLines(Prerequisites.projectRoot().resolve("docs").resolve(page)).stream()
                .filter(line -> line.startsWith("| `"))
                .flatMap(row ->
                        METER.matcher(row.substring(0, row.indexOf('|', 1))).results())
                .map(name -> name.group(1));
    }
}
