/**
 * The APIs of producers and consumers, which go to a partition's leader.
 */
@NullMarked
package io.tideline.server.kafka.records;

import org.jspecify.annotations.NullMarked;
