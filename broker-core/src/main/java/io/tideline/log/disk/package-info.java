/**
 * The log's only way to a file system. {@code LocalDisk} is the real one; tests put a disk that can lose power behind the
 * same interfaces.
 */
@NullMarked
package io.tideline.log.disk;

import org.jspecify.annotations.NullMarked;
