package io.tideline.chaos.review;

import java.util.List;

/**
 * Something that the user's clients did badly.
 *
 * @param name its kind, as scripts see it
 * @param subject the topic or group, or empty
 * @param text what happened, and the remedy
 */
public record ClientWarning(String name, String subject, long count, String text, List<String> examples) {
    static final int MAX_EXAMPLES = 3;
}
