/**
 * The names and layouts of the files in a log directory, which are Apache Kafka's. Start at {@code LogFolder} for names and
 * {@code BatchScanner} for records. Every reader here distrusts its input, and reports bad bytes with a
 * {@code CorruptLogException}.
 */
@NullMarked
package io.tideline.log.format;

import org.jspecify.annotations.NullMarked;
