package io.tideline.it.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.Command;
import io.tideline.testing.Eventually;
import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Machines made of namespaces, joined by a bridge that leads nowhere else. Each has its own /etc, /opt and /var/lib, laid
 * over this machine's. Whatever runs on one ends with it, even if this JVM is killed.
 */
final class Hosts implements AutoCloseable {
    private static final String BOOT = """
            for folder in etc opt var/lib; do
                mkdir -p upper/$folder scratch/$folder
                mount -t overlay overlay -o lowerdir=/$folder,upperdir=$PWD/upper/$folder,workdir=$PWD/scratch/$folder /$folder
            done
            echo 'hosts: files' >/etc/nsswitch.conf
            ip link set lo up
            echo up
            exec cat
            """;

    private final Path directory;
    private final List<Host> all = new ArrayList<>();
    private final Host hub;

    /** @param init its first process, which lives until its input ends */
    record Host(Path directory, Command init) {
        long pid() {
            return init.handle().children().findFirst().orElseThrow().pid();
        }

        Command start(Map<String, String> environment, String script) throws IOException {
            var shell = new ProcessBuilder(
                            "nsenter", "-t", "" + pid(), "-n", "-m", "-p", "--wdns=" + directory, "sh", "-euc", script)
                    .directory(directory.toFile());
            shell.environment().keySet().removeIf(name -> name.startsWith("TIDELINE_"));
            shell.environment().put("TIDELINE_JAVA_OPTS", "-XX:TieredStopAtLevel=1");
            shell.environment().putAll(environment);
            return Command.start(shell);
        }

        String run(String script) throws IOException, InterruptedException {
            return start(Map.of(), script).succeeds().output();
        }

        void write(String path, String text) throws IOException, InterruptedException {
            start(Map.of("FILE", path), "mkdir -p \"$(dirname \"$FILE\")\"; cat >\"$FILE\"")
                    .type(text)
                    .succeeds();
        }
    }

    Hosts(Path directory) throws IOException, InterruptedException {
        List.of("unshare", "nsenter", "ip").forEach(Prerequisites::program);
        Prerequisites.require("root".equals(System.getProperty("user.name")), "Only root can make network namespaces.");
        this.directory = directory;
        this.hub = boot("hub");
        hub.run("ip link add bridge0 type bridge; ip link set bridge0 up");
    }

    static String addressOf(int number) {
        return "10.0.0." + number;
    }

    Host add(int number) throws IOException, InterruptedException {
        Host host = boot("host-" + number);
        // The hub's own view of processes does not include the host, so the cable is made out here.
        var cable = new ProcessBuilder("ip link add port%d netns %d type veth peer name eth0 netns %d"
                        .formatted(number, hub.pid(), host.pid())
                        .split(" "))
                .directory(directory.toFile());
        Command.start(cable).succeeds();
        hub.run("ip link set port%d master bridge0 up".formatted(number));
        host.run("ip address add %s/24 dev eth0; ip link set eth0 up".formatted(addressOf(number)));
        return host;
    }

    /** Its packets vanish, and nobody is told. */
    void cutOff(int number) throws IOException, InterruptedException {
        hub.run("ip link set port%d nomaster".formatted(number));
    }

    void reconnect(int number) throws IOException, InterruptedException {
        hub.run("ip link set port%d master bridge0".formatted(number));
    }

    @Override
    public void close() throws IOException {
        for (Host host : all) {
            host.init().handle().children().forEach(ProcessHandle::destroyForcibly);
            host.init().handle().onExit().join();
        }
    }

    private Host boot(String name) throws IOException {
        Path home = Files.createDirectories(directory.resolve(name));
        var init = new ProcessBuilder(
                "unshare", "--net", "--mount", "--pid", "--kill-child", "--mount-proc", "sh", "-euc", BOOT);
        Host host = new Host(home, Command.start(init.directory(home.toFile())));
        all.add(host);
        Eventually.check(
                () -> assertThat(host.init().output()).as(host.init().errors()).contains("up"));
        return host;
    }
}
