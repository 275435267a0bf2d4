package io.tideline.it.kafka.differential;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.ApiKeys;

/** Reads the cases in {@code src/test/resources/differential}, whose {@code README.md} has the syntax. */
final class CaseFiles {
    private static final Pattern SEND = Pattern.compile("([A-Z]\\w+)(?: v(\\d+))?(?: @(\\w+))? (\\{.*)");
    private static final Pattern VERSIONS = Pattern.compile("(\\d+)(?:-(\\d+)|(\\+))?");
    private static final Set<ApiKeys> FOR_THE_CONTROLLER = Set.of(
            ApiKeys.CREATE_TOPICS,
            ApiKeys.DELETE_TOPICS,
            ApiKeys.CREATE_PARTITIONS,
            ApiKeys.ELECT_LEADERS,
            ApiKeys.ALTER_PARTITION_REASSIGNMENTS,
            ApiKeys.LIST_PARTITION_REASSIGNMENTS);
    private static final Set<ApiKeys> FOR_THE_COORDINATOR = Set.of(
            ApiKeys.CONSUMER_GROUP_HEARTBEAT,
            ApiKeys.CONSUMER_GROUP_DESCRIBE,
            ApiKeys.JOIN_GROUP,
            ApiKeys.SYNC_GROUP,
            ApiKeys.HEARTBEAT,
            ApiKeys.LEAVE_GROUP,
            ApiKeys.OFFSET_COMMIT,
            ApiKeys.OFFSET_FETCH,
            ApiKeys.OFFSET_DELETE,
            ApiKeys.LIST_GROUPS,
            ApiKeys.DESCRIBE_GROUPS,
            ApiKeys.TXN_OFFSET_COMMIT,
            ApiKeys.DELETE_GROUPS);
    private static final Set<ApiKeys> FOR_THE_TRANSACTION_COORDINATOR = Set.of(
            ApiKeys.INIT_PRODUCER_ID,
            ApiKeys.ADD_PARTITIONS_TO_TXN,
            ApiKeys.ADD_OFFSETS_TO_TXN,
            ApiKeys.END_TXN,
            ApiKeys.DESCRIBE_TRANSACTIONS,
            ApiKeys.LIST_TRANSACTIONS);

    private final Map<ApiKeys, JsonObject> templates = new EnumMap<>(ApiKeys.class);
    private final List<Case> cases = new ArrayList<>();

    private CaseFiles() {}

    static CaseFiles read() throws IOException {
        Path directory = Prerequisites.projectRoot().resolve("integration-tests/src/test/resources/differential");
        var files = new CaseFiles();
        for (String line : linesOf(directory.resolve("templates"))) {
            Case.Send template = parseSend(line);
            files.templates.put(template.api(), template.body());
        }
        try (Stream<Path> all = Files.list(directory)) {
            for (Path file : all.filter(path -> path.toString().endsWith(System.getProperty("cases", "") + ".cases"))
                    .sorted()
                    .toList()) {
                String text = "\n" + String.join("\n", linesOf(file));
                Stream.of(text.split("\n== ")).skip(1).map(files::parseCase).forEach(files.cases::add);
            }
        }
        return files;
    }

    List<Case> cases() {
        return cases;
    }

    Case.Send send(String line) {
        Case.Send changes = parseSend(line);
        JsonObject template = templates.getOrDefault(changes.api(), new JsonObject());
        return new Case.Send(
                changes.api(), changes.version(), changes.target(), Requests.overlay(template, changes.body()));
    }

    private Case parseCase(String text) {
        List<String> lines = text.lines().toList();
        List<Case.Step> given = new ArrayList<>();
        List<Case.Step> preludes = new ArrayList<>();
        List<Case.Step> steps = new ArrayList<>();
        List<Case.Rule> rules = new ArrayList<>();
        String versions = "0+";
        for (String line : lines.subList(1, lines.size())) {
            String[] words = line.split(" ", 2);
            switch (words[0]) {
                case "versions" -> versions = words[1];
                case "first" -> preludes.add(parseStep(words[1]));
                case "given" -> given.add(parseStep(words[1]));
                case "ignore" -> rules.add(new Case.Ignore(new Case.Glob(words[1])));
                case "only" -> rules.add(new Case.Only(new Case.Glob(words[1])));
                case "differs" -> {
                    String[] nameAndLines = words[1].split(": ", 2);
                    rules.add(new Case.Differs(nameAndLines[0], new Case.Glob(nameAndLines[1])));
                }
                default -> steps.add(parseStep(line));
            }
        }
        ApiKeys api = steps.stream()
                .filter(Case.Send.class::isInstance)
                .map(step -> ((Case.Send) step).api())
                .findFirst()
                .orElseThrow();
        steps.addAll(0, preludes);
        return new Case(api, lines.get(0), parseVersions(versions, api), given, steps, rules);
    }

    private Case.Step parseStep(String line) {
        String[] words = line.split(" ", 2);
        return switch (words[0]) {
            case "reconnect" -> new Case.Reconnect();
            case "stop" -> new Case.Stop(Integer.parseInt(words[1]));
            case "start" -> new Case.Start(Integer.parseInt(words[1]));
            default -> send(line);
        };
    }

    private static Case.Send parseSend(String line) {
        Matcher parts = match(SEND, line);
        ApiKeys api = Stream.of(ApiKeys.values())
                .filter(each -> each.name.equals(parts.group(1)))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("No such API: " + line));
        return new Case.Send(
                api,
                Optional.ofNullable(parts.group(2)).map(Short::valueOf),
                Objects.requireNonNullElse(parts.group(3), usualTarget(api)),
                JsonParser.parseString(parts.group(4)).getAsJsonObject());
    }

    private static String usualTarget(ApiKeys api) {
        if (FOR_THE_CONTROLLER.contains(api)) {
            return "controller";
        }
        if (FOR_THE_TRANSACTION_COORDINATOR.contains(api)) {
            return "txnCoordinator";
        }
        return FOR_THE_COORDINATOR.contains(api) ? "coordinator" : "1";
    }

    private static List<Short> parseVersions(String text, ApiKeys api) {
        short newest = api.latestVersion(false);
        if (text.equals("newest")) {
            return List.of(newest);
        }
        if (text.equals("ends")) {
            return List.of(api.oldestVersion(), newest);
        }
        Matcher range = match(VERSIONS, text);
        int first = Integer.parseInt(range.group(1));
        IntStream versions = range.group(3) != null
                ? IntStream.rangeClosed(Math.max(first, api.oldestVersion()), newest)
                : IntStream.rangeClosed(first, range.group(2) == null ? first : Integer.parseInt(range.group(2)));
        return versions.mapToObj(version -> (short) version).toList();
    }

    private static Matcher match(Pattern pattern, String text) {
        Matcher matcher = pattern.matcher(text);
        if (!matcher.matches()) {
            throw new IllegalArgumentException("Cannot read: " + text);
        }
        return matcher;
    }

    private static List<String> linesOf(Path file) throws IOException {
        return Files.readString(file)
                .replaceAll("\n +", " ")
                .lines()
                .filter(line -> !line.isBlank() && !line.startsWith("#"))
                .toList();
    }
}
