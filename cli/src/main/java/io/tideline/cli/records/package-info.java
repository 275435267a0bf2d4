/**
 * The commands that carry records between standard streams and a topic or a log, and the line formats that they share.
 *
 * <p>Keys and values are bytes throughout. JSON shows those that are not UTF-8 in base64, and says so.
 */
@NullMarked
package io.tideline.cli.records;

import org.jspecify.annotations.NullMarked;
