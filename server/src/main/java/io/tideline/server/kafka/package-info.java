/**
 * Kafka's wire protocol, as a translation onto the broker's operations. Start at {@code KafkaApis}, the table of what
 * is served. {@code wire} moves requests and replies, {@code records}, {@code admin}, {@code group}, {@code
 * transaction} and {@code security} hold one handler for each API, and {@code translate} has what they share.
 *
 * <p>Only these packages import Kafka's classes, and nothing loads one before the first request.
 */
@NullMarked
package io.tideline.server.kafka;

import org.jspecify.annotations.NullMarked;
