/** Tideline beside a real Apache Kafka, request by request. Start at {@code DifferentialTest}. */
package io.tideline.it.kafka.differential;
