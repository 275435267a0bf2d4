package io.tideline.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.ObjectArrays;
import com.google.gson.JsonParser;
import io.tideline.client.Admin;
import io.tideline.client.TidelineException;
import io.tideline.it.fixture.BrokerLeaks;
import io.tideline.it.fixture.Command;
import io.tideline.testing.Eventually;
import io.tideline.testing.Prerequisites;
import io.tideline.testkit.cluster.ClusterAddresses;
import io.tideline.testkit.cluster.Ports;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class DevCommandTest {
    /** What is piped into a command of the README, if anything, and its arguments. */
    private static final Pattern README_COMMAND =
            Pattern.compile("^(?:echo '(.*)' \\| )?bin/tideline (.+?) *(?:#.*)?$", Pattern.MULTILINE);

    @TempDir
    Path directory;

    @AfterEach
    void noBrokerLeaked() throws IOException {
        BrokerLeaks.assertNoneLoggedUnder(directory);
    }

    @Test
    void aFirstSessionWorksWithNoAddressesAndLeavesNoProcess() throws Exception {
        try (Command dev = startDev("--port", 0)) {
            assertThat(JsonParser.parseString(Files.readString(file("cluster.json")))
                            .getAsJsonObject()
                            .keySet())
                    .containsExactly("grpc", "kafka", "http", "zookeeper");
            assertThat(file("broker-3/server.properties")).content().contains("broker.id=3");
            assertThat(file("broker-3/server.log")).isNotEmptyFile();
            run("dev", "--port", 0).failsWith(1, "Another 'tideline dev' is running");

            run("topic", "create", "t").succeeds();
            ProcessHandle first = broker(1);
            run("dev", "kill", 1).succeeds();
            assertThat(first.isAlive()).isFalse();
            run("dev", "kill", 1).failsWith(1, "already down");
            run("dev", "restart", 4).failsWith(1, "no broker 4");
            run("produce", "t").type("hello\n").succeeds();
            run("dev", "restart", 1).succeeds();
            assertThat(run("consume", "t", "--exit").result()).isEqualTo("hello\n");

            List<ProcessHandle> children = dev.handle().children().toList();
            assertThat(children).hasSize(4).contains(broker(1), broker(2), broker(3));
            dev.handle().destroy();
            dev.succeeds();
            assertThat(children).noneMatch(ProcessHandle::isAlive);
            assertThat(file("cluster.json")).doesNotExist();
        }
    }

    @Test
    void aPausedOrIsolatedLeaderIsReplacedAndComesBackWhenHealed() throws Exception {
        try (Command dev = startDev("--port", 0);
                Admin admin = Admin.create(Map.of(
                        "bootstrap.servers",
                        ClusterAddresses.read(file("cluster.json")).grpc(),
                        "request.timeout.ms",
                        "1000"))) {
            run("topic", "create", "t").succeeds();

            int isolated = awaitLeader(admin, isr -> isr.size() == 3);
            run("dev", "isolate", isolated).succeeds();
            run("dev", "isolate", isolated).failsWith(1, "already isolated");
            run("dev", "resume", isolated).failsWith(1, "not paused", "dev heal");
            awaitLeader(admin, isr -> isr.size() == 2 && !isr.contains(isolated));
            run("produce", "t").type("kept\n").succeeds();
            run("dev", "heal").succeeds();

            int paused = awaitLeader(admin, isr -> isr.size() == 3);
            run("dev", "pause", paused).succeeds();
            run("dev", "pause", paused).failsWith(1, "already paused");
            awaitLeader(admin, isr -> isr.size() == 2 && !isr.contains(paused));
            run("dev", "resume", paused).succeeds();
            awaitLeader(admin, isr -> isr.size() == 3);

            run("dev", "kill", 1).succeeds();
            run("dev", "isolate", 1).failsWith(1, "is down");
            run("dev", "heal").succeeds();
            assertThat(broker(1).isAlive()).isTrue();
            assertThat(run("consume", "t", "--exit").succeeds().output()).isEqualTo("kept\n");
            dev.handle().destroy();
            dev.succeeds();
        }
    }

    @Test
    void theReadmesFirstCommandsWorkInTheirOrder() throws Exception {
        String readme = Files.readString(Prerequisites.projectRoot().resolve("README.md"));
        int start = readme.indexOf("In a second terminal");
        String commands = readme.substring(start, readme.indexOf("```\n\n", start));
        var produced = new StringBuilder();
        var consumed = new StringBuilder();

        try (Command dev = startDev("--port", 0)) {
            for (MatchResult line : README_COMMAND.matcher(commands).results().toList()) {
                Command command =
                        run(Pattern.compile(" ").splitAsStream(line.group(2)).toArray());
                if (line.group(1) != null) {
                    command.type(line.group(1) + "\n");
                    produced.append(line.group(1)).append('\n');
                }
                String output = command.result();
                if (line.group(2).startsWith("consume")) {
                    consumed.append(output);
                }
            }
            dev.handle().destroy();
            dev.succeeds();
        }
        assertThat(consumed.toString()).isNotEmpty().isEqualTo(produced.toString());
    }

    @Test
    void killingDevEndsItsChildrenAndTheNextRunHasTheData() throws Exception {
        Ports ports = Ports.anyFree(1);
        Object[] options = {"--brokers", 1, "--port", ports.first(), "-X", "zookeeper.session.timeout.ms=2000"};
        List<ProcessHandle> children;
        try (Command dev = startDev(options)) {
            var addresses = ClusterAddresses.read(file("cluster.json"));
            assertThat(List.of(addresses.kafka(), addresses.grpc(), addresses.http()))
                    .isEqualTo(List.of(
                            "127.0.0.1:" + ports.first(),
                            "127.0.0.1:" + (ports.first() + 100),
                            "127.0.0.1:" + (ports.first() + 200)));
            run("topic", "create", "t").succeeds();
            run("produce", "t").type("kept\n").succeeds();
            children = dev.handle().children().toList();
        }
        // An orphan that has exited counts as alive until init reaps it, but has no command line.
        Eventually.check(() ->
                assertThat(children).allMatch(child -> child.info().command().isEmpty()));
        run("dev", "kill", 1).failsWith(1, "No 'tideline dev' is running");

        try (Command dev = startDev(options)) {
            assertThat(run("consume", "t", "--exit").result()).isEqualTo("kept\n");
            dev.handle().destroy();
            dev.succeeds();
        }
    }

    @Test
    void aPortInUseIsNamedBeforeAnythingStarts() throws Exception {
        Ports ports = Ports.anyFree(3);
        try (var squatter = new ServerSocket(ports.http(2).port(), 1, InetAddress.getLoopbackAddress())) {
            run("dev", "--port", ports.first()).failsWith(1, "127.0.0.1:" + squatter.getLocalPort(), "--port");
        }
        assertThat(file("zookeeper")).doesNotExist();
    }

    @Test
    void aBrokerThatCannotStartHasItsReasonShown() throws Exception {
        Files.createDirectories(file("broker-1"));
        Files.writeString(file("broker-1/data"), "not a directory");

        run("dev", "--brokers", 1, "--port", 0).failsWith(1, "Broker 1 could not start", "broker-1/data");
        assertThat(file("cluster.json")).doesNotExist();
    }

    /** Returns the leader of topic t once its ISR is as wanted. A call to a paused broker times out, and is repeated. */
    private static int awaitLeader(Admin admin, Predicate<List<Integer>> isr) {
        return await().atMost(Eventually.PATIENCE)
                .ignoreExceptionsInstanceOf(TidelineException.class)
                .until(
                        () -> admin.describeTopic("t").partitions().get(0),
                        partition -> partition.leader().isPresent() && isr.test(partition.isr()))
                .leader()
                .getAsInt();
    }

    private Command startDev(Object... options) throws IOException {
        Command dev = Command.start(directory, ObjectArrays.concat("dev", options));
        Eventually.get(
                dev::output,
                output -> output.contains("Ctrl-C") || !dev.handle().isAlive());
        assertThat(dev.output()).as(dev.errors()).contains("Tideline is ready", "topic create");
        return dev;
    }

    private Command run(Object... arguments) throws IOException {
        return Command.start(directory, arguments);
    }

    private ProcessHandle broker(int id) throws IOException {
        return ProcessHandle.of(Long.parseLong(
                        Files.readString(file("broker-" + id + "/pid")).strip()))
                .orElseThrow();
    }

    private Path file(String name) {
        return directory.resolve(".tideline/dev").resolve(name);
    }
}
