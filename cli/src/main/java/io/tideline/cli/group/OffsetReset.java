package io.tideline.cli.group;

import io.tideline.client.TopicPartition;
import org.jspecify.annotations.Nullable;

/** What a reset does to one partition. {@code from} is null if the group has no offset there. */
record OffsetReset(TopicPartition partition, @Nullable Long from, long to) {}
