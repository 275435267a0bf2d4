/**
 * What a partition remembers of idempotent producers, so that a retried batch is stored once. It is derived from the log
 * alone: a follower that becomes leader gives the same answers. No files, no clock.
 */
@NullMarked
package io.tideline.log.producer;

import org.jspecify.annotations.NullMarked;
