/**
 * The framing of Kafka requests and responses, within bounded memory. Start at {@code KafkaConnection}. It has no logic
 * of any particular API.
 *
 * <p>Everything here belongs to its connection's loop, unless it says otherwise.
 */
@NullMarked
package io.tideline.server.kafka.wire;

import org.jspecify.annotations.NullMarked;
