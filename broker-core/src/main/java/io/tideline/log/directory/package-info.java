/**
 * One entry of {@code log.dirs}: its identity, lock, free space, checkpoint files and failure. Start at
 * {@code LogDirectory}. It knows the logs in it only by their names and offsets.
 */
@NullMarked
package io.tideline.log.directory;

import org.jspecify.annotations.NullMarked;
