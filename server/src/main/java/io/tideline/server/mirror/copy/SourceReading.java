package io.tideline.server.mirror.copy;

import io.tideline.server.mirror.source.SourceOffsets;

/** What a leader last heard of its partition at the source, and when it had asked. */
record SourceReading(SourceOffsets offsets, long askedAtMs) {}
