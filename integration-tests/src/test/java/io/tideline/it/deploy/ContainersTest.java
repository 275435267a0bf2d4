package io.tideline.it.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Streams;
import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import io.tideline.it.deploy.Hosts.Host;
import io.tideline.it.fixture.Command;
import io.tideline.testing.Eventually;
import io.tideline.testing.Prerequisites;
import io.tideline.testkit.process.SettingsFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;
import org.yaml.snakeyaml.Yaml;

/** Runs what the Compose file and the Kubernetes manifests describe, with a namespace in place of each container. */
@Tag("full")
class ContainersTest {
    /**
     * @param names by which the others find it
     * @param files path to content
     * @param probes a script that succeeds once it is live and ready
     */
    private record Container(
            List<String> names,
            String arguments,
            Map<String, String> environment,
            Map<String, String> files,
            String probes) {}

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path directory;

    @Test
    void composeServesContainersAndSendsTheHostToItsOwnPorts() throws Exception {
        Path folder = Archive.sources().resolve("docker");
        String file = folder.resolve("compose.yaml").toString();
        Command.program(directory, Prerequisites.program("docker-compose").toString(), "-f", file, "config", "-q")
                .succeeds();
        List<Container> containers = new ArrayList<>();
        for (var service :
                documentsIn(Path.of(file)).get(0).getAsJsonObject("services").entrySet()) {
            JsonObject spec = service.getValue().getAsJsonObject();
            Map<String, String> files = new LinkedHashMap<>();
            for (String volume : texts(spec.get("volumes"))) {
                String[] sides = volume.split(":", -1);
                if (volume.startsWith(".")) {
                    files.put(sides[1], Files.readString(folder.resolve(sides[0])));
                }
            }
            if (spec.has("ports")) {
                assertThat(texts(spec.get("ports")))
                        .as("the ports of %s, which asks for no password", service.getKey())
                        .allMatch(port -> port.startsWith("127.0.0.1:"));
            }
            if (spec.get("image").getAsString().equals("tideline")) {
                String arguments = String.join(" ", texts(spec.get("command")));
                containers.add(new Container(
                        List.of(service.getKey()),
                        arguments,
                        textsByName(spec.get("environment")),
                        files,
                        arguments.startsWith("server") ? probe("http", "/health/ready") : "true"));
            }
        }

        try (Hosts hosts = new Hosts(directory)) {
            Host client = run(containers, hosts).get(containers.size());
            runMainJob(client, "-b broker-1:9192");
            client.start(path(), "tideline -b broker-2:19192 topic create other")
                    .failsWith(1, "broker-2:19192 answers, but the cluster advertises 127.0.0.1:919");
        }
    }

    @Test
    void kubernetesPodsBecomeReadyAndServeTheFirstAdministrator() throws Exception {
        List<String> steps = Manual.blocks("Kubernetes", "sh");
        Map<String, Map<String, String>> secrets = secretsMadeBy(steps.get(0));

        List<Container> pods = new ArrayList<>();
        for (String name : List.of("zookeeper", "tideline")) {
            Map<String, JsonObject> byKind =
                    documentsIn(Archive.sources().resolve("kubernetes/" + name + ".yaml")).stream()
                            .collect(Collectors.toMap(
                                    document -> document.get("kind").getAsString(), document -> document));
            JsonObject set = byKind.get("StatefulSet").getAsJsonObject("spec");
            int first = at(set, "ordinals", "start").getAsInt();
            for (int index = first; index < first + set.get("replicas").getAsInt(); index++) {
                pods.add(pod(
                        name, index, set, textsByName(byKind.get("ConfigMap").get("data")), secrets));
            }
        }

        try (Hosts hosts = new Hosts(directory)) {
            List<Host> started = run(pods, hosts);
            int firstBroker = pods.size() - 3;
            started.get(firstBroker)
                    .start(
                            environmentOf(pods.get(firstBroker)),
                            "NAMESPACE=default; kubectl() { shift 6; \"$@\"; }\n" + steps.get(1))
                    .type(Manual.PASSWORD + "\n")
                    .succeeds();
            Host client = started.get(pods.size());
            client.write("ca.crt", secrets.get("tideline-tls").get("ca.crt"));
            client.write("admin.properties", Manual.text("The first topic", "properties"));
            runMainJob(client, "--config admin.properties -b tideline:9192");
        }
    }

    /** By name and key. OpenSSL stands in for cert-manager, and writes keys in PKCS #1 form as that does. */
    private Map<String, Map<String, String>> secretsMadeBy(String steps) throws Exception {
        Files.createSymbolicLink(directory.resolve("deploy"), Archive.sources());
        shell("""
        kubectl() {
            case $* in
                *'create secret generic tideline '*) cat >tideline.env ;;
                *'apply -f -') cat >certificates.yaml ;;
            esac
        }
        openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=authority -keyout ca.key -out ca.crt
        """ + steps);
        Map<String, Map<String, String>> secrets = new HashMap<>();
        secrets.put("tideline", SettingsFile.read(directory.resolve("tideline.env")));
        for (JsonObject document : documentsIn(directory.resolve("certificates.yaml"))) {
            JsonObject spec = document.getAsJsonObject("spec");
            if (spec.has("dnsNames")) {
                secrets.put(spec.get("secretName").getAsString(), issue(spec));
            }
        }
        return secrets;
    }

    private Map<String, String> issue(JsonObject certificate) throws Exception {
        String purposes = texts(certificate.get("usages")).stream()
                .filter(usage -> usage.endsWith(" auth"))
                .map(usage -> usage.replace(" auth", "Auth"))
                .collect(Collectors.joining(","));
        shell("""
        openssl genrsa -traditional -out tls.key 2048
        openssl req -x509 -key tls.key -subj '/CN=%s' -CA ca.crt -CAkey ca.key -out tls.crt \\
            -addext basicConstraints=CA:FALSE -addext 'subjectAltName=DNS:%s' -addext extendedKeyUsage=%s
        """.formatted(
                        certificate.get("commonName").getAsString(),
                        String.join(",DNS:", texts(certificate.get("dnsNames"))),
                        purposes));
        Map<String, String> files = new HashMap<>();
        for (String name : List.of("tls.crt", "tls.key", "ca.crt")) {
            files.put(name, Files.readString(directory.resolve(name)));
        }
        return files;
    }

    private void shell(String script) throws IOException, InterruptedException {
        Prerequisites.program("openssl");
        Command.program(directory, "sh", "-euc", script).succeeds();
    }

    private static Container pod(
            String set,
            int index,
            JsonObject spec,
            Map<String, String> configMap,
            Map<String, Map<String, String>> secrets) {
        JsonObject container = at(spec, "template", "spec", "containers")
                .getAsJsonArray()
                .get(0)
                .getAsJsonObject();
        String name = set + "-" + index;
        Map<String, String> fields = Map.of(
                "metadata.name",
                name,
                "metadata.namespace",
                "default",
                "metadata.labels['apps.kubernetes.io/pod-index']",
                String.valueOf(index));
        Map<String, String> environment = new LinkedHashMap<>();
        for (JsonElement variable : container.getAsJsonArray("env")) {
            environment.put(
                    at(variable, "name").getAsString(),
                    variable.getAsJsonObject().has("value")
                            ? Pattern.compile("\\$\\((\\w+)\\)")
                                    .matcher(at(variable, "value").getAsString())
                                    .replaceAll(reference -> environment.get(reference.group(1)))
                            : valueFrom(at(variable, "valueFrom").getAsJsonObject(), fields, secrets));
        }
        Map<String, Map<String, String>> volumes = new HashMap<>();
        for (JsonElement volume : at(spec, "template", "spec", "volumes").getAsJsonArray()) {
            volumes.put(
                    at(volume, "name").getAsString(),
                    volume.getAsJsonObject().has("secret")
                            ? Objects.requireNonNull(secrets.get(
                                    at(volume, "secret", "secretName").getAsString()))
                            : configMap);
        }
        Map<String, String> files = new LinkedHashMap<>();
        for (JsonElement mount : container.getAsJsonArray("volumeMounts")) {
            volumes.getOrDefault(at(mount, "name").getAsString(), Map.of())
                    .forEach((file, text) -> files.put(at(mount, "mountPath").getAsString() + "/" + file, text));
        }
        String probes = Stream.of("startupProbe", "livenessProbe", "readinessProbe")
                .filter(container::has)
                .map(kind -> scriptOf(container.getAsJsonObject(kind)))
                .collect(Collectors.joining("\n"));
        String host = name + "." + spec.get("serviceName").getAsString();
        return new Container(
                List.of(host, host + ".default.svc", set),
                String.join(" ", texts(container.get("args"))),
                environment,
                files,
                probes);
    }

    private static String valueFrom(
            JsonObject source, Map<String, String> fields, Map<String, Map<String, String>> secrets) {
        return source.has("fieldRef")
                ? fields.get(at(source, "fieldRef", "fieldPath").getAsString())
                : secrets.get(at(source, "secretKeyRef", "name").getAsString())
                        .get(at(source, "secretKeyRef", "key").getAsString());
    }

    private static String scriptOf(JsonObject probe) {
        return probe.has("exec")
                ? texts(at(probe, "exec", "command")).stream().collect(Collectors.joining("' '", "'", "'"))
                : probe(
                        at(probe, "httpGet", "scheme").getAsString(),
                        at(probe, "httpGet", "path").getAsString());
    }

    /** Returns their hosts once all are ready, and then one more on their network. */
    private static List<Host> run(List<Container> containers, Hosts hosts) throws Exception {
        var names = new StringBuilder("127.0.0.1 localhost\n");
        for (int i = 0; i < containers.size(); i++) {
            names.append(Hosts.addressOf(i + 1) + " "
                    + String.join(" ", containers.get(i).names()) + "\n");
        }
        List<Host> started = new ArrayList<>();
        for (Container container : containers) {
            Host host = hosts.add(started.size() + 1);
            started.add(host);
            host.write("/etc/hosts", names.toString());
            for (var file : container.files().entrySet()) {
                host.write(file.getKey(), file.getValue());
            }
            host.start(environmentOf(container), "exec tideline " + container.arguments());
        }
        for (int i = 0; i < containers.size(); i++) {
            Host host = started.get(i);
            String probes = containers.get(i).probes();
            Eventually.check(() -> host.run(probes));
        }
        Host client = hosts.add(started.size() + 1);
        client.write("/etc/hosts", names.toString());
        started.add(client);
        return started;
    }

    private static Map<String, String> environmentOf(Container container) throws IOException, InterruptedException {
        Map<String, String> environment = new LinkedHashMap<>(container.environment());
        environment.putAll(path());
        return environment;
    }

    private static void runMainJob(Host client, String options) throws Exception {
        String script = """
                tideline %1$s topic create orders >&2
                echo paid | tideline %1$s produce orders
                tideline %1$s consume orders --exit
                """.formatted(options);
        assertThat(client.start(path(), script).result()).isEqualTo("paid\n");
    }

    /** A kubelet does not check the certificate either. */
    private static String probe(String scheme, String route) {
        return Prerequisites.program("curl") + " -sfk --noproxy '*' '" + scheme + "://127.0.0.1:9292" + route + "'";
    }

    private static Map<String, String> path() throws IOException, InterruptedException {
        return Map.of("PATH", Archive.installation() + "/bin:" + System.getenv("PATH"));
    }

    private static List<JsonObject> documentsIn(Path file) throws IOException {
        return Streams.stream(new Yaml().loadAll(Files.readString(file)))
                .map(document -> new Gson().toJsonTree(document).getAsJsonObject())
                .toList();
    }

    private static JsonElement at(JsonElement root, String... path) {
        JsonElement found = root;
        for (String field : path) {
            found = found.getAsJsonObject().get(field);
        }
        return found;
    }

    private static List<String> texts(JsonElement array) {
        return array.getAsJsonArray().asList().stream()
                .map(JsonElement::getAsString)
                .toList();
    }

    private static Map<String, String> textsByName(JsonElement object) {
        return object.getAsJsonObject().entrySet().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, entry -> entry.getValue().getAsString()));
    }
}
