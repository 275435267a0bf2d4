package io.tideline.log.write;

import java.util.OptionalLong;

/**
 * Where a batch lies in the log.
 *
 * @param duplicate it was there already, and nothing was written
 * @param logAppendTimeMs the timestamp that its records were given, if the topic sets one
 */
public record AppendInfo(long baseOffset, long endOffset, boolean duplicate, OptionalLong logAppendTimeMs) {}
