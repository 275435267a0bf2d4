package io.tideline.chaos.history;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The result of a run's checks: a count of every violation, and the first few of each check as examples. */
public final class Verdict {
    private static final int MAX_EXAMPLES = 5;

    public record Finding(Check check, long count, List<String> examples) {}

    private final Map<Check, Finding> findings = new LinkedHashMap<>();

    /** Lists checks that were made, so that a report can show those that held. */
    public synchronized void made(Check... checks) {
        for (Check check : checks) {
            findings.putIfAbsent(check, new Finding(check, 0, List.of()));
        }
    }

    public synchronized void violated(Check check, String example) {
        Finding before = findings.getOrDefault(check, new Finding(check, 0, List.of()));
        List<String> examples = Stream.concat(before.examples().stream(), Stream.of(example))
                .limit(MAX_EXAMPLES)
                .toList();
        findings.put(check, new Finding(check, before.count() + 1, examples));
    }

    public synchronized List<Finding> findings() {
        return List.copyOf(findings.values());
    }

    public List<Finding> failures() {
        return findings().stream().filter(finding -> finding.count() > 0).toList();
    }

    public long violations() {
        return findings().stream().mapToLong(Finding::count).sum();
    }
}
