/**
 * What a partition remembers of idempotent producers, so that a retried batch is stored once. It is derived from the log
 * alone: a follower that becomes leader gives the same answers. It has no files, and the
 * broker has one memory budget for it.
 */
@NullMarked
package io.tideline.log.producer;

import org.jspecify.annotations.NullMarked;
