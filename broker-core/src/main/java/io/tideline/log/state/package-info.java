/**
 * The small, thread-safe trackers that several parts of one log consult: its health, maintenance lock, leader epochs,
 * segment ages and deferred writes.
 */
@NullMarked
package io.tideline.log.state;

import org.jspecify.annotations.NullMarked;
