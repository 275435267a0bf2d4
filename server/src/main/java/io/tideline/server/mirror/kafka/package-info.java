/**
 * A mirror's source, read over Kafka's protocol. Start at {@link io.tideline.server.mirror.kafka.KafkaSource}.
 *
 * <p>{@code kafka-clients} serves only as the codec. Its own networking would trust a frame's length during a login, so a
 * wrong port could exhaust the broker's heap, and its settings can load classes and read files.
 */
@NullMarked
package io.tideline.server.mirror.kafka;

import org.jspecify.annotations.NullMarked;
