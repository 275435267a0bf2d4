package io.tideline.cli.group;

import io.tideline.client.TopicPartition;
import org.jspecify.annotations.Nullable;

/** An offset reset in one partition. {@code from} is null if the group has no offset there. */
record OffsetReset(TopicPartition partition, @Nullable Long from, long to) {}
