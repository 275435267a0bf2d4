/**
 * Who is calling, and whether they may. {@code Authenticator} answers the first, and {@code Authorizer} gives the {@code
 * Access} that the broker's operations ask. Knows nothing of sockets.
 */
@NullMarked
package io.tideline.server.access;

import org.jspecify.annotations.NullMarked;
