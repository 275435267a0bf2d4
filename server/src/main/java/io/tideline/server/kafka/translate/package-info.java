/** What the Kafka handlers share: the connection's context, and the translation of ids and errors into Kafka's. */
@NullMarked
package io.tideline.server.kafka.translate;

import org.jspecify.annotations.NullMarked;
