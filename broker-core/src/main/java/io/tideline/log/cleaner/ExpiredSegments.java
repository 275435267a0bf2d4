package io.tideline.log.cleaner;

import java.util.List;

/**
 * The records at a log's start that are past retention.
 *
 * @param bytes of the segments that hold them
 * @param limits the settings that they exceed, each as {@code name=value}
 */
public record ExpiredSegments(long startOffset, long endOffset, long bytes, List<String> limits) {}
