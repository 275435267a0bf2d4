/**
 * What handlers share: Kafka's names for the broker's topics, leaders and failures.
 */
@NullMarked
package io.tideline.server.kafka.translate;

import org.jspecify.annotations.NullMarked;
