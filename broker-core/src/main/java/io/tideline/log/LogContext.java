package io.tideline.log;

import java.time.InstantSource;
import java.util.concurrent.Executor;

/** @param background runs fsyncs and deletions. A log has at most one task waiting there, and never waits for it. */
public record LogContext(InstantSource clock, Executor background) {}
