package io.tideline.chaos.review;

import io.tideline.chaos.history.UserTopics;
import java.util.List;

/**
 * The topics and groups of the user's clients, and what those did badly. {@link ClientReviewer} makes it.
 *
 * @param notes what could not be checked, as sentences
 */
public record ClientReview(
        List<ReviewedTopic> topics, List<GroupReview> groups, List<ClientWarning> warnings, List<String> notes) {
    /** @param records how many it held at the end, without aborted ones */
    public record ReviewedTopic(UserTopics.Seen seen, long records) {}
}
