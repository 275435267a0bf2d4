/**
 * One segment: a {@code .log} file and its two sparse indexes. Start at {@code LogSegment}.
 *
 * <p>One thread appends and any may read. The log above keeps readers away while it truncates, renames or retires one.
 */
@NullMarked
package io.tideline.log.segment;

import org.jspecify.annotations.NullMarked;
