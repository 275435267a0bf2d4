/**
 * The commands that carry records between standard streams and a topic or a log, and the line formats that they share.
 *
 * <p>Keys and values are bytes throughout. Only JSON without {@code --base64} needs them to be UTF-8.
 */
@NullMarked
package io.tideline.cli.records;

import org.jspecify.annotations.NullMarked;
