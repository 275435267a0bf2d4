package io.tideline.it.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.deploy.Hosts.Host;
import io.tideline.it.fixture.Command;
import io.tideline.testing.Eventually;
import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Runs the commands of docs/deployment.md as they stand there. */
@Tag("full")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ThreeHostsTest {
    /** In place of systemd, which does not run here: checks each unit, and starts what it would, as the same user. */
    private static final String STAND_INS = """
            sudo() { "$@"; }
            scp() { address=${3%:*}; cp -r "$2" "../host-${address##*.}/${3#*:}"; }
            systemctl() {
                shift 2
                for unit; do
                    file=/etc/systemd/system/$unit.service
                    systemd-analyze verify "$file"
                    field() { sed -n "s/^$1=//p" "$file"; }
                    user=$(field User)
                    install -d -o "$user" "/var/lib/$(field StateDirectory)"
                    groups=$(echo $user $(field SupplementaryGroups) | tr ' ' ,)
                    until env -C / setpriv --reuid "$user" --regid "$user" --groups "$groups" $(field ExecStart); do
                        sleep "$(field RestartSec)"
                    done </dev/null >"$unit.log" 2>&1 &
                done
            }
            """;

    private static final String TIDELINE = "tideline --config admin.properties ";
    private static final String CURL = "curl -s --noproxy '*' --cacert ca.crt ";

    private final List<Host> servers = new ArrayList<>();
    private Hosts hosts;
    private Host laptop;

    @BeforeAll
    void followTheManual(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory) throws Exception {
        List.of("systemd-analyze", "curl", "openssl", "setpriv", "useradd").forEach(Prerequisites::program);
        hosts = new Hosts(directory);
        for (int n = 1; n <= 3; n++) {
            servers.add(hosts.add(n));
        }
        laptop = hosts.add(9);
        laptop.run(STAND_INS + Manual.text("On your own machine", "sh"));
        for (int n = 1; n <= 3; n++) {
            Host host = servers.get(n - 1);
            Files.createSymbolicLink(host.directory().resolve(Archive.file().getFileName()), Archive.file());
            String steps = Manual.text("On each host", "sh")
                    .replace("N=1 SELF=10.0.0.1", "N=%d SELF=%s".formatted(n, Hosts.addressOf(n)));
            assertThat(host.start(Map.of(), STAND_INS + steps).succeeds().errors())
                    .as("complaints about the units")
                    .doesNotContain("tideline");
        }
        Eventually.check(
                () -> laptop.run("for n in 1 2 3; do " + CURL + "-f https://10.0.0.$n:9292/health/ready; done"));
        servers.get(1)
                .start(Map.of(), STAND_INS + Manual.text("The first administrator", "sh"))
                .type(Manual.PASSWORD + "\n")
                .succeeds();
        laptop.write("admin.properties", Manual.text("The first topic", "properties"));
        onLaptop(Manual.text("The first topic", "sh")).succeeds();
    }

    @AfterAll
    void switchOff() throws IOException {
        if (hosts != null) {
            hosts.close();
        }
    }

    @Test
    void theClusterLosesNothingWhenOneHostIsCutOff() throws Exception {
        Command producer = onLaptop(TIDELINE + "produce orders -K :").type(lines(0, 3_000));
        onLaptop(TIDELINE + "consume orders -n 3000").succeeds();
        hosts.cutOff(1);
        producer.type(lines(3_000, 6_000)).succeeds();
        hosts.reconnect(1);
        onLaptop(TIDELINE + "cluster health --wait").succeeds();

        assertThat(onLaptop(TIDELINE + "consume orders --exit").result().lines())
                .containsExactlyInAnyOrderElementsOf(
                        IntStream.range(0, 6_000).mapToObj(String::valueOf).toList());
    }

    @Test
    void prometheusScrapesWhatAStrangerIsRefused() throws Exception {
        onLaptop(Manual.text("Prometheus", "sh")).succeeds();
        laptop.write("prometheus.yml", "global: {scrape_interval: 2s}\n" + Manual.text("Prometheus", "yaml"));
        laptop.start(
                Map.of(),
                "exec " + Prerequisites.program("prometheus")
                        + " --config.file=prometheus.yml --storage.tsdb.path=series --web.listen-address=127.0.0.1:9090");

        assertThat(laptop.run(CURL + "-o /dev/null -w '%{http_code}' https://10.0.0.2:9292/metrics"))
                .isEqualTo("401");
        Eventually.check(() -> assertThat(laptop.run(CURL + "127.0.0.1:9090/api/v1/query -d 'query=sum(up)'"))
                .contains(",\"3\"]"));
    }

    @Test
    void everyPortSpeaksTlsAndZooKeepersWantACertificate() throws Exception {
        // Only ZooKeeper's leader listens on 2888.
        int leader = Eventually.get(this::zooKeeperLeader, number -> number > 0);
        assertThat(portsOf(leader)).containsExactlyInAnyOrder("9092", "9192", "9292", "2281", "2888", "3888");

        for (String port : portsOf(leader)) {
            // TLS 1.2 refuses a client within the handshake, so the exit code tells. What a port says is binary.
            String connect =
                    "openssl s_client >/dev/null -tls1_2 -verify_return_error -CAfile /etc/tideline/ca.crt -connect %s:%s"
                            .formatted(Hosts.addressOf(leader), port);
            Host caller = servers.get(leader % 3);
            caller.run(connect + " -cert /etc/tideline/tls.crt -key /etc/tideline/tls.key");
            assertThat(caller.start(Map.of(), connect).finish())
                    .as("exit code without a certificate on port %s", port)
                    .isEqualTo(port.startsWith("9") ? 0 : 1);
        }
    }

    @Test
    void zooKeeperTakesUpANewAuthorityAndCertificateWithoutARestart() throws Exception {
        Host host = servers.get(2);
        host.run("""
                openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=newcomer -keyout new.key -out new.crt
                cat new.crt >>/etc/tideline/ca.crt
                openssl req -x509 -key /etc/tideline/tls.key -subj /CN=renewed -CA ../host-9/ca.crt -CAkey ../host-9/ca.key \\
                    -addext subjectAltName=IP:10.0.0.3 -addext basicConstraints=CA:FALSE -out renewed.crt
                install -m 440 -g tideline renewed.crt /etc/tideline/tls.crt
                """);

        Eventually.check(() -> assertThat(
                        host.run(
                                "echo srvr | openssl s_client -ign_eof -cert new.crt -key new.key -connect 10.0.0.3:2281 || true"))
                .containsPattern("subject=CN ?= ?renewed")
                .contains("Mode: "));
    }

    @Test
    void onlyTheBrokersUserCanReadTheSecrets() throws Exception {
        Host host = servers.get(0);
        String readable =
                "setpriv --reuid %s --regid %s --clear-groups grep -rlsE 'PRIVATE KEY|secret=|password=' /etc/tideline | sort";

        assertThat(host.run(readable.formatted("tideline", "tideline")).lines())
                .containsExactly("/etc/tideline/server.properties", "/etc/tideline/tls.key");
        assertThat(host.run(readable.formatted("tideline-zookeeper", "tideline"))
                        .lines())
                .containsExactly("/etc/tideline/tls.key");
        assertThat(host.run(readable.formatted(65534, 65534))).isEmpty();
        assertThat(host.run("cat /proc/[0-9]*/cmdline tideline.log tideline-zookeeper.log"))
                .contains("server.properties")
                .doesNotContain(
                        laptop.run("cut -d= -f2 secrets.properties").lines().toList());
    }

    /** 0 while there is none, or more than one. */
    private int zooKeeperLeader() throws IOException, InterruptedException {
        List<Integer> leaders = new ArrayList<>();
        for (int n = 1; n <= 3; n++) {
            if (portsOf(n).contains("2888")) {
                leaders.add(n);
            }
        }
        return leaders.size() == 1 ? leaders.get(0) : 0;
    }

    private List<String> portsOf(int number) throws IOException, InterruptedException {
        return servers.get(number - 1)
                .run("ss -Hltn | awk '{ print $4 }' | sed 's/.*://'")
                .lines()
                .toList();
    }

    private Command onLaptop(String script) throws IOException, InterruptedException {
        return laptop.start(Map.of("PATH", Archive.installation() + "/bin:" + System.getenv("PATH")), script);
    }

    private static String lines(int from, int to) {
        return IntStream.range(from, to).mapToObj(n -> n + ":" + n + "\n").collect(Collectors.joining());
    }
}
