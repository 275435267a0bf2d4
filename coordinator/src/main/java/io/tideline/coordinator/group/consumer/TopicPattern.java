package io.tideline.coordinator.group.consumer;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import io.tideline.replication.state.FeatureLevel;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A subscription by regular expression, in RE2's syntax. Matching takes linear time, and each name is matched once. */
public final class TopicPattern {
    /** The limit on what is not a plain character. Only operators and repeats make compiling deep and matching slow. */
    private static final int MAX_SIZE = 2_000;

    private static final Pattern PLAIN = Pattern.compile("(?:[\\w-]|\\\\[.-])+");
    /** A loose limit on the estimate of {@link #mostItCanExpandTo}, which errs high and only keeps compiling cheap. */
    private static final int MAX_GUESSED_SIZE = 50 * MAX_SIZE;

    /** The heap that RE2/J takes for an instruction of a compiled pattern, with its share of a matcher. */
    private static final long BYTES_PER_INSTRUCTION = 90;

    private static final Pattern REPEAT = Pattern.compile("(\\)|\\\\E)?\\{(\\d{1,4})(?:,(\\d{0,4}))?\\}");

    private final Pattern pattern;
    private final Map<String, Boolean> matchesByName = new HashMap<>();

    private TopicPattern(Pattern pattern) {
        this.pattern = pattern;
    }

    /**
     * @throws IllegalArgumentException with a message that is meant for the subscriber
     */
    public static TopicPattern compile(String text) {
        if (text.length() <= Short.MAX_VALUE
                && operatorsIn(text) <= MAX_SIZE
                && mostItCanExpandTo(text) <= MAX_GUESSED_SIZE) {
            try {
                Pattern pattern = Pattern.compile(text);
                if (pattern.programSize() <= MAX_SIZE + text.length() - operatorsIn(text)) {
                    return new TopicPattern(pattern);
                }
            } catch (PatternSyntaxException e) {
                throw new IllegalArgumentException(
                        "The pattern '%s' is not in RE2's syntax: %s.".formatted(text, e.getDescription()), e);
            }
        }
        throw new IllegalArgumentException(
                "The pattern has more than %d characters, or %d operators once its repeats are spelled out. Simplify it, or list the topics."
                        .formatted(Short.MAX_VALUE, MAX_SIZE));
    }

    /**
     * Checks that a group may store the pattern. A coordinator of level 1 counts plain characters toward the limit too,
     * and could not serve a group that it loaded with a larger one.
     *
     * @throws IllegalArgumentException with a message that is meant for the subscriber
     */
    public static void check(String text, FeatureLevel level) {
        int size = Math.max(text.length(), compile(text).pattern.programSize());
        if (size > MAX_SIZE && !level.isAtLeast(FeatureLevel.V2)) {
            throw new IllegalArgumentException(
                    "A pattern of more than %d parts needs feature level 2. Simplify it, or list the topics."
                            .formatted(MAX_SIZE));
        }
    }

    /** An estimate of the heap that a valid pattern takes once it is compiled. */
    static long bytesOf(String text) {
        return BYTES_PER_INSTRUCTION * (text.length() + Math.min(mostItCanExpandTo(text), MAX_SIZE));
    }

    public boolean matches(String name) {
        return pattern.matches(name);
    }

    /** Remembers the answers for these names, so only one thread may call it. */
    public List<String> matchesAmong(Set<String> names) {
        matchesByName.keySet().retainAll(names);
        return names.stream()
                .filter(name -> matchesByName.computeIfAbsent(name, pattern::matches))
                .toList();
    }

    private static int operatorsIn(String text) {
        return PLAIN.matcher(text).replaceAll("").length();
    }

    /** Estimates the compiled size: RE2/J expands counted repeats, and a few nested ones would fill the heap. */
    private static long mostItCanExpandTo(String text) {
        long size = 0;
        int end = 0;
        for (var repeat = REPEAT.matcher(text); repeat.find() && size <= MAX_GUESSED_SIZE; end = repeat.end()) {
            String most = repeat.group(3);
            int count = 1 + Integer.parseInt(most == null || most.isEmpty() ? repeat.group(2) : most);
            size += repeat.start() - end;
            size = repeat.group(1) == null ? size + count : size * count;
        }
        return size;
    }
}
