/**
 * Bytes to requests and replies to bytes, within bounded memory. Start at {@code KafkaConnection}. Knows no single API.
 *
 * <p>Everything here belongs to its connection's loop, unless it says otherwise.
 */
@NullMarked
package io.tideline.server.kafka.wire;

import org.jspecify.annotations.NullMarked;
