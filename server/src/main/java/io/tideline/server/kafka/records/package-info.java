/** The handlers of the Kafka APIs that go to a partition's leader, such as Produce, Fetch and ListOffsets. */
@NullMarked
package io.tideline.server.kafka.records;

import org.jspecify.annotations.NullMarked;
