package io.tideline.log.write;

import java.util.OptionalLong;

/**
 * The result of a leader's append: where the batch lies in the log.
 *
 * @param duplicate whether the batch was a retry of one in the log, so that nothing was written
 * @param logAppendTimeMs the timestamp that its records were given, if the topic sets one
 */
public record AppendInfo(long baseOffset, long endOffset, boolean duplicate, OptionalLong logAppendTimeMs) {}
