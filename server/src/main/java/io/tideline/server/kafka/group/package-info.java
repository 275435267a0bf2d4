/** Kafka's APIs for groups and their offsets. Each handler only translates; {@code GroupOperations} decides. */
@NullMarked
package io.tideline.server.kafka.group;

import org.jspecify.annotations.NullMarked;
