/**
 * Changes to a log's end: appends ({@code LogWriter}), rolls, flushes and truncation. Only the log's owner thread
 * appends, rolls and truncates.
 */
@NullMarked
package io.tideline.log.write;

import org.jspecify.annotations.NullMarked;
