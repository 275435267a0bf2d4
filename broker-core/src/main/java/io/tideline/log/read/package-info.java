/**
 * Reads of a log by offset and by timestamp, from any thread. Start at {@code LogReader}, which returns a
 * {@code LogSlice}.
 */
@NullMarked
package io.tideline.log.read;

import org.jspecify.annotations.NullMarked;
