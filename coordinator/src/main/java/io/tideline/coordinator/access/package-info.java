/**
 * Users' SCRAM credentials, and ACLs in Kafka's model. Start at {@code AccessRules}. These are plain values. The
 * controller stores them, and the server enforces them.
 */
@NullMarked
package io.tideline.coordinator.access;

import org.jspecify.annotations.NullMarked;
