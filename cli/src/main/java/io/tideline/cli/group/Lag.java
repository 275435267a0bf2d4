package io.tideline.cli.group;

import io.tideline.client.MemberDescription;
import io.tideline.client.TopicPartition;
import java.time.Duration;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * A group's lag in one partition. An unknown value is null.
 *
 * @param offset the committed one
 * @param records offsets between that and the end, not counting those that retention has taken
 * @param age of the first record that the group has yet to read, by its timestamp. Zero if there is none
 */
record Lag(
        TopicPartition partition,
        @Nullable Long offset,
        @Nullable Long end,
        @Nullable Long records,
        @Nullable Duration age,
        @Nullable MemberDescription member) {
    static final Comparator<TopicPartition> ORDER =
            Comparator.comparing(TopicPartition::topic).thenComparingInt(TopicPartition::partition);
}
