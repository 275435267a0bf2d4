/**
 * The background work on closed segments: compaction ({@code LogCleaner}), retention ({@code LogRetention}) and the
 * search for corruption ({@code Scrubber}). It runs beside appends and reads, and changes files only under the log's
 * maintenance lock.
 */
@NullMarked
package io.tideline.log.cleaner;

import org.jspecify.annotations.NullMarked;
