package io.tideline.it.kafka.differential;

import com.google.gson.JsonParser;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Tells one case to both clusters, and collects where their answers part. */
final class Comparison {
    private static final Pattern TOPIC = Pattern.compile("\\$(topic|fresh|new)\\d?");
    private static final String ABSENT = "absent";

    private final Case story;
    private final String topicPrefix;
    private final Side kafka;
    private final Side tideline;
    private final Map<String, String> placeholders = new HashMap<>();
    private final Set<Case.Differs> seen = new HashSet<>();
    private final Map<String, List<Short>> versionsByFinding = new LinkedHashMap<>();

    Comparison(Case story, String topicPrefix, Side kafka, Side tideline) {
        this.story = story;
        this.topicPrefix = topicPrefix;
        this.kafka = kafka;
        this.tideline = tideline;
    }

    /** Returns the differences that the case does not allow, and those that it allows in vain. */
    List<String> run() throws IOException, InterruptedException {
        tell("given", story.given(), story.api().latestVersion(false));
        for (short version : story.versions()) {
            kafka.forgetMembers();
            tideline.forgetMembers();
            tell("step", story.steps(), version);
        }
        List<String> findings = new ArrayList<>();
        versionsByFinding.forEach((finding, versions) -> findings.add(finding + ", in versions " + versions));
        story.rules(Case.Differs.class)
                .filter(allowed -> !seen.contains(allowed))
                .forEach(allowed -> findings.add("The answers no longer differ in " + allowed));
        return findings;
    }

    private void tell(String kind, List<Case.Step> steps, short versionUnderTest)
            throws IOException, InterruptedException {
        for (int i = 0; i < steps.size(); i++) {
            Case.Step step = steps.get(i);
            if (step instanceof Case.Send send) {
                short version = send.version()
                        .orElse(
                                send.api() == story.api()
                                        ? versionUnderTest
                                        : send.api().latestVersion(false));
                Case.Send named = withTopicNames(send, versionUnderTest);
                Map<String, String> expected = withPlaceholders(kafka.tell(named, version));
                Map<String, String> actual = withPlaceholders(tideline.tell(named, version));
                compare(kind + " " + (i + 1), versionUnderTest, expected, actual);
            } else if (step instanceof Case.Reconnect) {
                kafka.disconnect();
                tideline.disconnect();
            } else if (step instanceof Case.Stop stop) {
                kafka.stop(stop.broker());
                tideline.stop(stop.broker());
            } else if (step instanceof Case.Start start) {
                kafka.start(start.broker());
                tideline.start(start.broker());
            }
        }
    }

    private void compare(String step, short version, Map<String, String> expected, Map<String, String> actual) {
        Set<String> paths = new LinkedHashSet<>(expected.keySet());
        paths.addAll(actual.keySet());
        if (expected.containsKey("connection") != actual.containsKey("connection")) {
            paths.retainAll(Set.of("connection"));
        }
        // Where an element is missing or has another error, the rest of it is bound to differ too.
        for (String path : List.copyOf(paths)) {
            boolean element = Answer.PRESENT.equals(expected.getOrDefault(path, actual.get(path)));
            if (paths.contains(path) && !Objects.equals(expected.get(path), actual.get(path))) {
                if (element || path.endsWith("errorCode")) {
                    String inside = element ? path + "." : path.replaceFirst("errorCode$", "");
                    paths.removeIf(other -> other.startsWith(inside) && !other.equals(path));
                }
            }
        }
        for (String path : paths) {
            String theirs = expected.getOrDefault(path, ABSENT);
            String ours = actual.getOrDefault(path, ABSENT);
            if (ours.equals(theirs) || !story.compares(path) || explainsMore(path, actual)) {
                continue;
            }
            String line = step + ": " + path + " = " + ours;
            List<Case.Differs> allowing = story.rules(Case.Differs.class)
                    .filter(allowed -> allowed.lines().isIn(line))
                    .toList();
            seen.addAll(allowing);
            if (allowing.isEmpty()) {
                versionsByFinding
                        .computeIfAbsent(line + ", but Kafka has " + theirs, finding -> new ArrayList<>())
                        .add(version);
            }
        }
    }

    /** Tideline may put an error in words where Kafka gives only its code. */
    private static boolean explainsMore(String path, Map<String, String> actual) {
        return path.endsWith("errorMessage")
                && Answer.WORDS.equals(actual.get(path))
                && !"NONE".equals(actual.get(path.replace("errorMessage", "errorCode")));
    }

    private Case.Send withTopicNames(Case.Send step, short version) throws IOException {
        var body = new StringBuilder();
        Matcher matcher = TOPIC.matcher(step.body().toString());
        while (matcher.find()) {
            String kind = matcher.group(1);
            String name = "%s-%s-%s"
                    .formatted(
                            topicPrefix,
                            matcher.group().substring(1),
                            kind.equals("topic") ? "all" : "v" + version + "x");
            if (placeholders.put(name, matcher.group()) == null && !kind.equals("new")) {
                kafka.createTopic(name);
                tideline.createTopic(name);
            }
            matcher.appendReplacement(body, name);
        }
        matcher.appendTail(body);
        return new Case.Send(
                step.api(),
                step.version(),
                step.target(),
                JsonParser.parseString(body.toString()).getAsJsonObject());
    }

    private Map<String, String> withPlaceholders(Map<String, String> answer) {
        Map<String, String> lines = new LinkedHashMap<>();
        answer.forEach((path, value) -> lines.put(withPlaceholders(path), withPlaceholders(value)));
        return lines;
    }

    private String withPlaceholders(String text) {
        String result = text;
        for (Map.Entry<String, String> topic : placeholders.entrySet()) {
            result = result.replace(topic.getKey(), topic.getValue());
        }
        return result;
    }
}
