/**
 * The APIs that describe the cluster and change its topics.
 */
@NullMarked
package io.tideline.server.kafka.admin;

import org.jspecify.annotations.NullMarked;
