/** SASL, and Kafka's APIs for ACLs and SCRAM credentials. */
@NullMarked
package io.tideline.server.kafka.security;

import org.jspecify.annotations.NullMarked;
