/** The implementation of {@code Loop} on Netty's event loops. */
@NullMarked
package io.tideline.server.netty;

import org.jspecify.annotations.NullMarked;
