package io.tideline.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.it.fixture.Command;
import io.tideline.testing.Eventually;
import io.tideline.testkit.cluster.ClusterAddresses;
import io.tideline.testkit.process.SettingsFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class SecureDevTest {
    @TempDir
    Path directory;

    @Test
    void anAdministratorGivesAnApplicationItsRightsAndTakesThemBack() throws Exception {
        Path admin = directory.resolve("dev/client.properties");
        Path app = directory.resolve("dev/app.properties");
        try (Command dev = run("dev", "--secure", "--brokers", 1, "--port", 0, "--dir", "dev")) {
            Eventually.get(
                    dev::output,
                    output -> output.contains("Ctrl-C") || !dev.handle().isAlive());
            assertThat(dev.output()).as(dev.errors()).contains("--config " + admin);
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(admin)))
                    .isEqualTo("rw-------");
            var addresses = ClusterAddresses.read(directory.resolve("dev/cluster.json"));
            Files.writeString(
                    app, Files.readString(admin) + "sasl.username=app\nsasl.password=tide & time\nlinger.ms=0\n");

            run("topic", "create", "orders", "--config", admin).succeeds();
            run("topic", "list", "-b", addresses.grpc()).failsWith(1, "security.protocol");
            run("topic", "list", "--config", app).failsWith(1, "The user or the password is wrong");
            run("user", "create", "app", "--config", admin)
                    .type("tide & time\r\n")
                    .succeeds();
            run("user", "create", "app", "--config", admin).failsWith(1, "--replace");
            run("produce", "orders", "--config", app)
                    .type("refused\n")
                    .failsWith(1, "User:app has no right to describe topic 'orders'");

            createAcl(admin, "read,write", "ord", "--prefixed");
            run("produce", "orders", "--config", app).type("paid\n").succeeds();
            createAcl(admin, "read", "orders", "--deny");
            run("consume", "orders", "--exit", "--config", app).failsWith(1, "no right to read topic 'orders'");
            assertThat(run("acl", "delete", "--user", "app", "--deny", "--format", "json", "--config", admin)
                            .result())
                    .isEqualTo("""
                            [{"principal":"User:app","permission":"deny","operation":"read","type":"topic","pattern":"literal","name":"orders","host":"*"}]
                            """);
            assertThat(run("consume", "orders", "--exit", "--config", app).result())
                    .isEqualTo("paid\n");

            run("user", "create", "ops", "--as-broker", "dev/broker-1/server.properties")
                    .type("from the broker's file\n")
                    .succeeds();
            assertThat(run("user", "delete", "app", "--config", admin)
                            .succeeds()
                            .errors())
                    .contains("inherit its ACLs");
            assertThat(run("user", "list", "--config", admin).result())
                    .contains("admin", "ops")
                    .doesNotContain("app");
            assertClosedToOthers(addresses.zookeeper());

            List<String> secrets = List.copyOf(SettingsFile.read(directory.resolve("dev/security/secrets.properties"))
                    .values());
            assertThat(dev.handle()
                            .children()
                            .map(child -> child.info().commandLine().orElseThrow()))
                    .hasSize(2)
                    .allSatisfy(line -> assertThat(line).doesNotContain(secrets));
            dev.handle().destroy();
            assertThat(dev.result()
                            + dev.errors()
                            + Files.readString(directory.resolve("dev/broker-1/server.log"))
                            + Files.readString(directory.resolve("dev/zookeeper/server.log")))
                    .contains("Refused User:app at 127.0.0.1: it has no right to read topic 'orders'")
                    .doesNotContain(secrets)
                    .doesNotContain("tide & time");
        }
        run("dev", "--dir", "dev", "--port", 0).failsWith(1, "Add --secure");
    }

    private void createAcl(Path config, String operations, String topic, String flag) throws Exception {
        run("acl", "create", "--user", "app", "--operation", operations, "--topic", topic, flag, "--config", config)
                .succeeds();
    }

    private static void assertClosedToOthers(String address) throws Exception {
        var stranger = new ZooKeeper(address, 30_000, event -> {});
        try {
            assertThatThrownBy(() -> stranger.getChildren("/tideline/credentials", false))
                    .isInstanceOf(KeeperException.NoAuthException.class);
            assertThatThrownBy(() -> stranger.delete("/tideline/registrations/1", -1))
                    .isInstanceOf(KeeperException.NoAuthException.class);
        } finally {
            stranger.close();
        }
    }

    private Command run(Object... arguments) throws IOException {
        return Command.start(directory, arguments);
    }
}
