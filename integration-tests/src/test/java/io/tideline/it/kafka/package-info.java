/** Other people's Kafka clients and tools, run against Tideline. */
package io.tideline.it.kafka;
