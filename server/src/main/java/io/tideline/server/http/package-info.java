/** Metrics, health and the status page over HTTP. It has its own threads, so that a busy broker does not look dead. */
@NullMarked
package io.tideline.server.http;

import org.jspecify.annotations.NullMarked;
