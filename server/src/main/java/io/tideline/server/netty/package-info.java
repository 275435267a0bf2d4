/**
 * Netty's event loops, as the loops that the rest of the broker knows.
 */
@NullMarked
package io.tideline.server.netty;

import org.jspecify.annotations.NullMarked;
